// The norms of order 0, 1, inf and -inf.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_MAGNITUDES_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_MAGNITUDES_H_

#include "kernels/reduce/functions/extreme.h"
#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/sum.h"

namespace treefold {

template <class V>
struct NonzeroSum : Sum<V> {
  TREEFOLD_INLINE V MapIn(V x) const { return Select(x == V(0), V(0), V(1)); }
};

template <class V>
struct AbsSum : Sum<V> {
  TREEFOLD_INLINE V MapIn(V x) const { return Abs(x); }
};

template <class V>
struct AbsMax : Max<V> {
  TREEFOLD_INLINE static V Identity() { return V(0); }
  TREEFOLD_INLINE V MapIn(V x) const { return Abs(x); }
};

template <class V>
struct AbsMin : Min<V> {
  static constexpr ReducerTraits kTraits = {.cost = 1};

  TREEFOLD_INLINE V MapIn(V x) const { return Abs(x); }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_MAGNITUDES_H_
