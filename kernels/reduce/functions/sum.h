#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SUM_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SUM_H_

#include "kernels/reduce/functions/reducer.h"
#include "ops/result.h"

namespace treefold {

template <class V>
struct Sum {
  using State = V;
  static constexpr ReducerTraits kTraits = {.cost = 1,
                                            .needs_tree = kIsFloat<V>};

  // Not +0, which would turn a sum of -0 into +0.
  TREEFOLD_INLINE static V Identity() { return V(-ScalarOf<V>{0}); }
  TREEFOLD_INLINE V MapIn(V x) const { return x; }
  TREEFOLD_INLINE static V Reduce(V a, V b) { return a + b; }
  TREEFOLD_INLINE void MapOut(V total, V count, auto& row) const {
    row.Put(Result::kValue, Total(total, count));
  }

  // The sum of no elements is +0.
  TREEFOLD_INLINE static V Total(V total, V count) {
    return Select(count == V(0), V(0), total);
  }
};

// A base for reducers that take two sums side by side.
template <class V>
struct TwoSums {
  struct State {
    V first;
    V second;
  };

  TREEFOLD_INLINE static State Identity() {
    return {Sum<V>::Identity(), Sum<V>::Identity()};
  }
  TREEFOLD_INLINE static State Reduce(State a, State b) {
    return {a.first + b.first, a.second + b.second};
  }
};

template <class V>
struct Dot : Sum<V> {
  static constexpr ReducerTraits kTraits = {
      .cost = 2, .needs_tree = kIsFloat<V>, .reads = {.data = 2}};

  TREEFOLD_INLINE V MapIn(V x, V y) const { return x * y; }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SUM_H_
