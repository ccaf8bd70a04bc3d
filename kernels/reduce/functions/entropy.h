// Both give NaN for a row whose maximum is not finite.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_ENTROPY_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_ENTROPY_H_

#include "kernels/reduce/functions/exp_sum.h"
#include "kernels/reduce/functions/lead.h"
#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/sum.h"
#include "ops/result.h"

namespace treefold {

// The sums of the terms, and of each term times its depth under the maximum.
template <class V>
class DepthSum : public TwoSums<V> {
 public:
  using Prior = LogitLead<V>;
  using State = typename TwoSums<V>::State;
  static constexpr ReducerTraits kTraits = {.cost = 10, .needs_tree = true};

  TREEFOLD_INLINE DepthSum(const Prior& prior, auto /*lead*/, V /*count*/)
      : terms_(prior.maximum()) {}

  TREEFOLD_INLINE State MapIn(V x) const {
    const V term = terms_(x);
    return {term, WeightedDepth(term, x, terms_.maximum())};
  }
  TREEFOLD_INLINE static V TermOf(State mapped) { return mapped.first; }

 protected:
  ExpTerms<V> terms_;
};

// log s, plus the mean depth. Neither is negative, so nothing cancels.
template <class V>
class Entropy {
 public:
  using Prior = LogitLead<V>;
  using Shortcut = DepthSum<V>;
  struct State {
    typename ExpSum<V>::State terms;
    V depth;  // Times the term.
  };
  static constexpr ReducerTraits kTraits = {.cost = 10, .needs_tree = true};

  TREEFOLD_INLINE Entropy(const Prior& prior, auto lead, V count)
      : sum_(prior, lead, count) {}

  TREEFOLD_INLINE static State Identity() {
    return {ExpSum<V>::Identity(), Sum<V>::Identity()};
  }
  TREEFOLD_INLINE State MapIn(V x) const {
    auto terms = sum_.MapIn(x);
    return {terms, WeightedDepth(terms.all, x, sum_.maximum())};
  }
  TREEFOLD_INLINE static State Reduce(State a, State b) {
    return {ExpSum<V>::Reduce(a.terms, b.terms), a.depth + b.depth};
  }

  TREEFOLD_INLINE MaskOf<V> NeedsMoreThan(typename Shortcut::State sums) const {
    return sum_.NeedsMoreThan(sums.first);
  }
  TREEFOLD_INLINE static State Completed(typename Shortcut::State sums) {
    return {ExpSum<V>::Completed(sums.first), sums.second};
  }

  TREEFOLD_INLINE void MapOut(State total, V /*count*/, auto& row) const {
    row.Put(Result::kValue,
            sum_.LogScaledSum(total.terms) + total.depth / total.terms.all);
  }

 private:
  ExpSum<V> sum_;
};

template <class V>
struct EntropyBackward : DepthSum<V> {
  using DepthSum<V>::DepthSum;

  struct Epilogue {
    static constexpr EpilogueTraits kTraits = {.uses_term = true};

    // The probability, times how much deeper than the mean the element is.
    TREEFOLD_INLINE V operator()(V x, V term) const {
      return Fma(term, minus_mean_depth, WeightedDepth(term, x, maximum)) *
             reciprocal * gradient;
    }

    V maximum;
    V minus_mean_depth;
    V reciprocal;
    V gradient;
  };

  TREEFOLD_INLINE Epilogue MapOut(typename DepthSum<V>::State total,
                                  V /*count*/, auto& row) const {
    const ExpTerms<V>& terms = this->terms_;
    return {terms.maximum(), -total.second / total.first,
            terms.NaNUnlessFinite(V(1) / total.first), row.input(0)};
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_ENTROPY_H_
