#ifndef TREEFOLD_KERNELS_CPU_SIMD_SHUFFLE_H_
#define TREEFOLD_KERNELS_CPU_SIMD_SHUFFLE_H_

#include <array>
#include <bit>
#include <type_traits>
#include <utility>

#include "kernels/cpu/simd/vector.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <int kValue>
using Constant = std::integral_constant<int, kValue>;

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

// Calls visit(i) for each i below kCount, as a compile-time constant.
template <int kCount>
void Unrolled(auto visit) {
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    (visit(Constant<kIndex>()), ...);
  }(std::make_integer_sequence<int, kCount>());
}

// {element(0), element(1), ...}, likewise.
template <int kCount>
constexpr auto ArrayOf(auto element) {
  return [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array<decltype(element(Constant<0>())), kCount>{
        element(Constant<kIndex>())...};
  }(std::make_integer_sequence<int, kCount>());
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_SHUFFLE_H_
