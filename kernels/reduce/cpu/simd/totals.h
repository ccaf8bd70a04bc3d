// States as the driver holds them between routines.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_TOTALS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_TOTALS_H_

#include <cstdint>

#include "kernels/cpu/simd/vector.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <class State>
struct Total {
  // `state` is of `panel`, or of a part of it.
  static Total Of(State state, const Panel& /*panel*/) { return {state}; }

  template <class R>
  static Total Merge(Total earlier, Total later) {
    return {R::Reduce(earlier.state, later.state)};
  }

  State state;
};

// The position's page is kept beside the state, so that the hot loops need only
// its low bits.
template <class V>
struct Total<Indexed<V>> {
  static Total Of(Indexed<V> state, const Panel& panel) {
    return {state, IndexOf<V>(panel.first >> kPageBits)};
  }

  template <class R>
  static Total Merge(Total earlier, Total later) {
    return {R::Reduce(earlier.state, later.state),
            R::Reduce({earlier.state.value, earlier.page},
                      {later.state.value, later.page})
                .index};
  }

  Indexed<V> state;
  IndexOf<V> page;
};

template <class R>
using TotalOf = Total<typename R::State>;

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_TOTALS_H_
