// What the tree needs of a fold R, whichever kind of op it serves:
//
//   using State = ...;
//   static State Identity();                          // Reduce(s, it) is s
//   static State Reduce(State earlier, State later);  // Commutes, or Indexed

#ifndef TREEFOLD_KERNELS_MATH_STATE_H_
#define TREEFOLD_KERNELS_MATH_STATE_H_

#include "kernels/math/lanes.h"

namespace treefold {

template <class R>
using StateOf = typename R::State;

// A value with its position in the row. A driver may count positions from the
// start of any range, and add that start with Shifted afterwards.
template <class V>
struct Indexed {
  V value;
  IndexOf<V> index;
};

template <class State>
inline constexpr bool kIsIndexed = false;
template <class V>
inline constexpr bool kIsIndexed<Indexed<V>> = true;

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_MATH_STATE_H_
