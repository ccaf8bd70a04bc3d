#ifndef TREEFOLD_KERNELS_REDUCERS_ARG_EXTREME_H_
#define TREEFOLD_KERNELS_REDUCERS_ARG_EXTREME_H_

#include "kernels/reducers/extreme.h"
#include "kernels/reducers/reducer.h"
#include "ops/result.h"

namespace treefold {

// The extreme, and the position of the first NaN or else of the first element
// that equals it.
template <class V, class Goal>
struct ArgExtreme {
  using State = Indexed<V>;
  static constexpr ReducerTraits kTraits = {.cost = 2};

  // If this wins, every element is as bad, and then the first is the answer.
  TREEFOLD_INLINE static State Identity() {
    return {V(Goal::kWorst), IndexOf<V>(0)};
  }

  TREEFOLD_INLINE State MapIn(V x, IndexOf<V> position) const {
    return {x, position};
  }

  TREEFOLD_INLINE static State Reduce(State earlier, State later) {
    const MaskOf<V> holds =
        Goal::AsGood(earlier.value, later.value) || IsNaN(earlier.value);
    return {Goal::Pick(earlier.value, later.value),
            Select(holds, earlier.index, later.index)};
  }

  TREEFOLD_INLINE void MapOut(State total, V /*count*/, auto& out) const {
    out.Put(Result::kValue, total.value);
    out.Put(Result::kIndex, total.index);
  }
};

template <class V>
struct ArgMax : ArgExtreme<V, Greatest> {
  using Screen = Max<V>;
};

template <class V>
struct ArgMin : ArgExtreme<V, Least> {
  using Screen = Min<V>;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_ARG_EXTREME_H_
