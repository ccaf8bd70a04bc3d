#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_EXP_SUM_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_EXP_SUM_H_

#include "kernels/math/exp_log.h"
#include "kernels/reduce/functions/exp_terms.h"
#include "kernels/reduce/functions/lead.h"
#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/sum.h"
#include "ops/result.h"

namespace treefold {

// The softmax denominator.
template <class V>
class TermSum : public Sum<V> {
 public:
  using Prior = LogitLead<V>;
  static constexpr ReducerTraits kTraits = {.cost = 8, .needs_tree = true};

  TREEFOLD_INLINE TermSum(const Prior& prior, auto /*lead*/, V /*count*/)
      : terms_(prior.maximum()) {}

  TREEFOLD_INLINE V MapIn(V x) const { return terms_(x); }
  TREEFOLD_INLINE static V TermOf(V mapped) { return mapped; }

  TREEFOLD_INLINE const ExpTerms<V>& terms() const { return terms_; }

 private:
  ExpTerms<V> terms_;
};

// The same, for the ops that take its logarithm. In a confident row, one
// element has over 1 / sqrt 2 of the sum, and the others would be lost to
// rounding. So they are also summed apart.
template <class V>
class ExpSum {
 public:
  using Prior = LogitLead<V>;
  using Shortcut = TermSum<V>;
  struct State {
    V all;
    V lesser;  // The terms of the elements under the maximum.
  };
  static constexpr ReducerTraits kTraits = {.cost = 8, .needs_tree = true};

  TREEFOLD_INLINE ExpSum(const Prior& prior, auto /*lead*/, V /*count*/)
      : terms_(prior.maximum()) {}

  TREEFOLD_INLINE static State Identity() {
    return {Sum<V>::Identity(), Sum<V>::Identity()};
  }
  TREEFOLD_INLINE State MapIn(V x) const {
    const V term = terms_(x);
    return {term, Select(x < maximum(), term, V(0))};
  }
  TREEFOLD_INLINE static V TermOf(State mapped) { return mapped.all; }
  TREEFOLD_INLINE static State Reduce(State a, State b) {
    return {a.all + b.all, a.lesser + b.lesser};
  }

  TREEFOLD_INLINE MaskOf<V> NeedsMoreThan(V all) const {
    return IsConfident(all);
  }
  TREEFOLD_INLINE static State Completed(V all) { return {all, all}; }

  TREEFOLD_INLINE void MapOut(State total, V /*count*/, auto& row) const {
    const MaskOf<V> finite = IsFinite(maximum());
    const V exp_of_maximum = Select(maximum() < V(0), V(0), maximum());
    row.Put(Result::kMaximum, maximum());
    row.Put(Result::kScaledSum,
            Select(finite, ScaledSum(total.all), exp_of_maximum));
    row.Put(Result::kValue,
            Select(finite, AddLogScaledSum(maximum(), total), maximum()));
  }

  TREEFOLD_INLINE const ExpTerms<V>& terms() const { return terms_; }
  TREEFOLD_INLINE V maximum() const { return terms_.maximum(); }

  // The logarithm of the sum of exp(x - maximum), or NaN if the maximum is not
  // finite.
  TREEFOLD_INLINE V LogScaledSum(State total) const {
    return terms_.NaNUnlessFinite(AddLogScaledSum(V(0), total));
  }

  // The maximum if the row is confident, and else NaN, which no element equals.
  TREEFOLD_INLINE V ConfidentMaximum(State total) const {
    return Select(IsConfident(total.all), maximum(), V(kNaN));
  }

  // 1 minus the probability of that element.
  TREEFOLD_INLINE static V Doubt(State total) {
    return total.lesser / total.all;
  }

 private:
  TREEFOLD_INLINE V ScaledSum(V all) const { return all / terms_.OfMaximum(); }

  TREEFOLD_INLINE MaskOf<V> IsConfident(V all) const {
    return IsFinite(maximum()) && NearestLog2(ScaledSum(all)) == V(0);
  }

  TREEFOLD_INLINE V AddLogScaledSum(V addend, State total) const {
    return AddLog(addend, total.all, terms_.OfMaximum(), total.lesser);
  }

  ExpTerms<V> terms_;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_EXP_SUM_H_
