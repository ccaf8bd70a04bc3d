#ifndef TREEFOLD_KERNELS_REDUCERS_EXTREME_H_
#define TREEFOLD_KERNELS_REDUCERS_EXTREME_H_

#include "kernels/reducers/reducer.h"
#include "ops/result.h"

namespace treefold {

struct Greatest {
  static constexpr float kWorst = -kInfinity;

  template <class V>
  TREEFOLD_INLINE static V Pick(V a, V b) {
    return MaxOrNaN(a, b);
  }

  // False if either is NaN.
  template <class V>
  TREEFOLD_INLINE static MaskOf<V> AsGood(V a, V b) {
    return a >= b;
  }
};

struct Least {
  static constexpr float kWorst = kInfinity;

  template <class V>
  TREEFOLD_INLINE static V Pick(V a, V b) {
    return MinOrNaN(a, b);
  }

  template <class V>
  TREEFOLD_INLINE static MaskOf<V> AsGood(V a, V b) {
    return a <= b;
  }
};

template <class V, class Goal>
struct Extreme {
  using State = V;
  static constexpr ReducerTraits kTraits = {.cost = 1, .stays_packed = true};

  TREEFOLD_INLINE static V Identity() { return V(Goal::kWorst); }
  TREEFOLD_INLINE V MapIn(V x, IndexOf<V> /*position*/) const { return x; }
  TREEFOLD_INLINE static V Reduce(V a, V b) { return Goal::Pick(a, b); }

  TREEFOLD_INLINE void MapOut(V total, V /*count*/, auto& out) const {
    out.Put(Result::kValue, total);
  }
};

template <class V>
struct Max : Extreme<V, Greatest> {};

template <class V>
struct Min : Extreme<V, Least> {};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_EXTREME_H_
