#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_CROSS_ENTROPY_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_CROSS_ENTROPY_H_

#include "kernels/reduce/functions/exp_sum.h"
#include "kernels/reduce/functions/exp_terms.h"
#include "kernels/reduce/functions/reducer.h"
#include "ops/result.h"

namespace treefold {

// Minus the row's log_softmax at its label, bit for bit.
template <class V>
struct CrossEntropy : ExpSum<V> {
  using ExpSum<V>::ExpSum;

  TREEFOLD_INLINE void MapOut(typename ExpSum<V>::State total, V /*count*/,
                              auto& row) const {
    const Label<V> label = row.label();
    const V loss =
        this->LogScaledSum(total) - (label.element - this->maximum());
    row.Put(Result::kValue, Select(label.is_ignored(), V(0), loss));
  }
};

// The gradient of a row's loss, as its logits receive it.
template <class V>
struct LossGradient {
  TREEFOLD_INLINE static LossGradient At(Label<V> label, V gradient) {
    return {Select(label.is_ignored(), V(0),
                   Select(IsNaN(label.element), V(kNaN), gradient))};
  }

  // An ignored row's gradient is 0, whatever its logits are.
  TREEFOLD_INLINE V Times(V error) const {
    return Select(gradient == V(0), V(0), error * gradient);
  }

  V gradient;
};

// Without labels, this is the gradient of logsumexp.
template <class V>
struct CrossEntropyBackward : ExpSum<V> {
  using ExpSum<V>::ExpSum;

  struct Epilogue {
    static constexpr EpilogueTraits kTraits = {.uses_term = true,
                                               .uses_position = true};

    TREEFOLD_INLINE V operator()(V /*x*/, V term, IndexOf<V> position) const {
      return gradient.Times(
          Select(position == label, error_at_label, probability(term)));
    }

    Probability<V> probability;
    V error_at_label;
    LossGradient<V> gradient;
    IndexOf<V> label;
  };

  TREEFOLD_INLINE Epilogue MapOut(typename ExpSum<V>::State total, V /*count*/,
                                  auto& row) const {
    const Label<V> label = row.label();
    const auto probability = Probability<V>::Among(this->terms(), total.all);
    const V error = Select(label.element == this->ConfidentMaximum(total),
                           V(0) - this->Doubt(total),
                           probability(this->terms()(label.element)) - V(1));
    return {probability, error, LossGradient<V>::At(label, row.input(0)),
            label.position};
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_CROSS_ENTROPY_H_
