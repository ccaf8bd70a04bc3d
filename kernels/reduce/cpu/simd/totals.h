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
  // `state` is of `block`, or of a part of it.
  static Total Of(State state, const Block& /*block*/) { return {state}; }

  template <class R>
  static Total Merge(Total earlier, Total later) {
    return {R::Reduce(earlier.state, later.state)};
  }

  State state;
};

// The position's high bits ride beside it, and out of the hot loops.
template <class V>
struct Total<Indexed<V>> {
  static Total Of(Indexed<V> state, const Block& block) {
    return {state, IndexOf<V>(block.first >> kPageBits)};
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
