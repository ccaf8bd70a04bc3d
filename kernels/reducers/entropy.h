// Both give NaN for a row whose maximum is not finite.

#ifndef TREEFOLD_KERNELS_REDUCERS_ENTROPY_H_
#define TREEFOLD_KERNELS_REDUCERS_ENTROPY_H_

#include "kernels/reducers/exp_sum.h"
#include "kernels/reducers/extreme.h"
#include "kernels/reducers/reducer.h"
#include "kernels/reducers/sum.h"
#include "ops/result.h"

namespace treefold {

// log s, plus the mean depth under the maximum. Neither is negative, so nothing
// cancels.
template <class V>
class Entropy : public TwoSums<V> {
 public:
  using Prior = Max<V>;
  using State = typename TwoSums<V>::State;
  static constexpr ReducerTraits kTraits = {.cost = 10, .needs_tree = true};

  TREEFOLD_INLINE Entropy(const Prior& prior, V maximum, V count)
      : terms_(prior, maximum, count) {}

  // The term, and the term times its depth.
  TREEFOLD_INLINE State MapIn(V x) const {
    const V term = terms_.MapIn(x);
    return {term, Select(term == V(0), V(0), term * (terms_.maximum() - x))};
  }

  TREEFOLD_INLINE void MapOut(State total, V /*count*/, auto& row) const {
    row.Put(Result::kValue,
            terms_.LogScaledSum(total.first) + total.second / total.first);
  }

 protected:
  ExpSum<V> terms_;
};

template <class V>
struct EntropyBackward : Entropy<V> {
  using Entropy<V>::Entropy;
  using State = typename Entropy<V>::State;

  struct ElementMap {
    static constexpr MapTraits kTraits = {.uses_mapped = true};

    // The probability, times how much deeper than the mean the element is.
    TREEFOLD_INLINE V operator()(V /*x*/, State mapped) const {
      return Fma(mapped.first, minus_mean_depth, mapped.second) * reciprocal *
             gradient;
    }

    V minus_mean_depth;
    V reciprocal;
    V gradient;
  };

  TREEFOLD_INLINE ElementMap MapOut(State total, V /*count*/, auto& row) const {
    return {-total.second / total.first, this->terms_.Reciprocal(total.first),
            row.input(0)};
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_ENTROPY_H_
