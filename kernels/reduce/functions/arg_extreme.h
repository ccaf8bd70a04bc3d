#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_ARG_EXTREME_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_ARG_EXTREME_H_

#include "kernels/reduce/functions/extreme.h"
#include "kernels/reduce/functions/reducer.h"
#include "ops/result.h"

namespace treefold {

// What ValueReducer finds, and the position of the first element that is the
// same.
template <class V, class ValueReducer>
struct ArgExtreme {
  using State = Indexed<V>;
  using Screen = ValueReducer;
  static constexpr ReducerTraits kTraits = {.cost = 2};

  // The identity wins only if every element equals it, and then position 0 is
  // right.
  TREEFOLD_INLINE static State Identity() {
    return {Screen::Identity(), IndexOf<V>(0)};
  }
  TREEFOLD_INLINE State MapIn(V x, IndexOf<V> position) const {
    return {x, position};
  }
  TREEFOLD_INLINE static State Reduce(State earlier, State later) {
    return {Screen::Reduce(earlier.value, later.value),
            Select(Screen::Holds(earlier.value, later.value), earlier.index,
                   later.index)};
  }
  TREEFOLD_INLINE void MapOut(State total, V /*count*/, auto& row) const {
    row.Put(Result::kValue, total.value);
    row.PutIndex(total.index);
  }
};

template <class V>
struct ArgMax : ArgExtreme<V, Max<V>> {};
template <class V>
struct ArgMin : ArgExtreme<V, Min<V>> {};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_ARG_EXTREME_H_
