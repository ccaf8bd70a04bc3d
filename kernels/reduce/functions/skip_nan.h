// Reducers that pass over NaN.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SKIP_NAN_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SKIP_NAN_H_

#include "kernels/reduce/functions/arg_extreme.h"
#include "kernels/reduce/functions/extreme.h"
#include "kernels/reduce/functions/mean.h"
#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/sum.h"
#include "ops/result.h"

namespace treefold {

template <class V>
struct NanSum : Sum<V> {
  TREEFOLD_INLINE V MapIn(V x) const { return Select(IsNaN(x), V(0), x); }
};

// The scaled sum of the numbers, and how many they are.
template <class V>
struct NanSumAndCount : TwoSums<V> {
  using State = typename TwoSums<V>::State;
  static constexpr ReducerTraits kTraits = {.cost = 2, .needs_tree = true};

  TREEFOLD_INLINE State MapIn(V x) const {
    return {Select(IsNaN(x), V(0), x * scale), Select(IsNaN(x), V(0), V(1))};
  }

  V scale = V(1);
};

// With the rescue that Mean has.
template <class V>
struct NanMean : NanSumAndCount<V> {
  using Prior = NanSumAndCount<V>;
  using State = typename Prior::State;

  TREEFOLD_INLINE NanMean(const Prior& /*prior*/, State total, V /*count*/) {
    this->scale = Select(IsFinite(total.first), V(1), V(kMeanScale));
  }

  TREEFOLD_INLINE MaskOf<V> Needed() const { return this->scale != V(1); }

  TREEFOLD_INLINE void MapOut(State total, V /*count*/, auto& row) const {
    const V mean = total.first / total.second;
    row.Put(Result::kValue, Select(Needed(), UnscaledMean(mean), mean));
  }
};

template <class V, class Goal>
struct NanExtreme : Extreme<V, Goal> {
  static constexpr ReducerTraits kTraits = {.cost = 2};

  TREEFOLD_INLINE static V Identity() { return V(kNaN); }
  TREEFOLD_INLINE static V Reduce(V a, V b) {
    return Goal::Pick(Select(IsNaN(a), b, a), Select(IsNaN(b), a, b));
  }
  TREEFOLD_INLINE static MaskOf<V> Holds(V earlier, V later) {
    return Goal::AsGood(earlier, later) || IsNaN(later);
  }
};

template <class V>
struct NanMax : NanExtreme<V, Greatest> {};
template <class V>
struct NanMin : NanExtreme<V, Least> {};

template <class V, class ValueReducer>
struct NanArgExtreme : ArgExtreme<V, ValueReducer> {
  TREEFOLD_INLINE void MapOut(Indexed<V> total, V /*count*/, auto& row) const {
    row.PutIndex(Select(IsNaN(total.value), IndexOf<V>(-1), total.index));
  }
};

template <class V>
struct NanArgMax : NanArgExtreme<V, NanMax<V>> {};
template <class V>
struct NanArgMin : NanArgExtreme<V, NanMin<V>> {};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SKIP_NAN_H_
