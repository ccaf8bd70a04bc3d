#ifndef TREEFOLD_KERNELS_CPU_SIMD_SHUFFLE_H_
#define TREEFOLD_KERNELS_CPU_SIMD_SHUFFLE_H_

#include <bit>
#include <utility>

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/vector.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// Lane i of the result is lane kSource(i) of `a` followed by `b`. The compiler
// knows each target's best instruction for a fixed pattern, in-lane ones too.
template <auto kSource, class Vec>
Vec Shuffle(Vec a, Vec b) {
  using Native [[gnu::vector_size(sizeof(Vec))]] = hn::TFromV<Vec>;
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
    return std::bit_cast<Vec>(__builtin_shufflevector(
        std::bit_cast<Native>(a), std::bit_cast<Native>(b),
        Constant<kSource(kLane)>::value...));
  }(std::make_integer_sequence<int, sizeof(Vec) / sizeof(hn::TFromV<Vec>)>());
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_SHUFFLE_H_
