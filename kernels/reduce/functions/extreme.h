#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_EXTREME_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_EXTREME_H_

#include <limits>

#include "kernels/reduce/functions/reducer.h"
#include "ops/result.h"

namespace treefold {

// The two goals. Pick gives NaN if either is NaN, and AsGood is then false.

struct Greatest {
  template <class V, class Scalar = ScalarOf<V>>
  static constexpr Scalar kWorst =
      kIsFloat<V> ? -std::numeric_limits<Scalar>::infinity()
                  : std::numeric_limits<Scalar>::lowest();

  template <class V>
  TREEFOLD_INLINE static V Pick(V a, V b) {
    return MaxOrNaN(a, b);
  }
  template <class V>
  TREEFOLD_INLINE static MaskOf<V> AsGood(V a, V b) {
    return a >= b;
  }
};

struct Least {
  template <class V, class Scalar = ScalarOf<V>>
  static constexpr Scalar kWorst =
      kIsFloat<V> ? std::numeric_limits<Scalar>::infinity()
                  : std::numeric_limits<Scalar>::max();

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
  static constexpr ReducerTraits kTraits = {.cost = 1, .only_extremes = true};

  TREEFOLD_INLINE static V Identity() { return V(Goal::template kWorst<V>); }
  TREEFOLD_INLINE V MapIn(V x) const { return x; }
  TREEFOLD_INLINE static V Reduce(V a, V b) { return Goal::Pick(a, b); }
  TREEFOLD_INLINE void MapOut(V total, V /*count*/, auto& row) const {
    row.Put(Result::kValue, total);
  }

  // Whether the earlier of two elements keeps its place as the extreme: it wins
  // ties, and NaN wins over all.
  TREEFOLD_INLINE static MaskOf<V> Holds(V earlier, V later) {
    return Goal::AsGood(earlier, later) || IsNaN(earlier);
  }
};

template <class V>
struct Max : Extreme<V, Greatest> {};
template <class V>
struct Min : Extreme<V, Least> {};

template <class V>
struct MinMax {
  struct State {
    V least;
    V greatest;
  };
  static constexpr ReducerTraits kTraits = {.cost = 1, .only_extremes = true};

  TREEFOLD_INLINE static State Identity() {
    return {Min<V>::Identity(), Max<V>::Identity()};
  }
  TREEFOLD_INLINE State MapIn(V x) const { return {x, x}; }
  TREEFOLD_INLINE static State Reduce(State a, State b) {
    return {MinOrNaN(a.least, b.least), MaxOrNaN(a.greatest, b.greatest)};
  }
  TREEFOLD_INLINE void MapOut(State total, V /*count*/, auto& row) const {
    row.Put(Result::kMinimum, total.least);
    row.Put(Result::kMaximum, total.greatest);
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_EXTREME_H_
