#ifndef TREEFOLD_KERNELS_REDUCERS_CROSS_ENTROPY_H_
#define TREEFOLD_KERNELS_REDUCERS_CROSS_ENTROPY_H_

#include "kernels/reducers/exp_sum.h"
#include "kernels/reducers/reducer.h"
#include "kernels/reducers/softmax.h"
#include "ops/result.h"

namespace treefold {

// Minus the row's log_softmax at its label, bit for bit.
template <class V>
struct CrossEntropy : ExpSum<V> {
  using ExpSum<V>::ExpSum;

  TREEFOLD_INLINE void MapOut(V total, V /*count*/, auto& row) const {
    const Label<V> label = row.label();
    const V loss =
        this->LogScaledSum(total) - (label.element - this->maximum());
    row.Put(Result::kValue, Select(label.is_ignored(), V(0), loss));
  }
};

template <class V>
struct CrossEntropyBackward : Softmax<V> {
  using Softmax<V>::Softmax;

  struct ElementMap {
    static constexpr MapTraits kTraits = {.uses_mapped = true,
                                          .uses_position = true};

    // An ignored row's gradient is 0, whatever its logits are.
    TREEFOLD_INLINE V operator()(V x, V term, IndexOf<V> position) const {
      const V probability = softmax(x, term);
      const V error =
          Select(position == label, probability - V(1), probability);
      return Select(gradient == V(0), V(0), error * gradient);
    }

    typename Softmax<V>::ElementMap softmax;
    V gradient;
    IndexOf<V> label;
  };

  TREEFOLD_INLINE ElementMap MapOut(V total, V count, auto& row) const {
    const Label<V> label = row.label();
    const V gradient = Select(IsNaN(label.element), V(kNaN), row.input(0));
    return {Softmax<V>::MapOut(total, count, row),
            Select(label.is_ignored(), V(0), gradient), label.position};
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_CROSS_ENTROPY_H_
