// Loops that unroll, and loops over the vectors of a line.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_LOOPS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_LOOPS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace treefold::cpu::TREEFOLD_TARGET {

template <int kValue>
using Constant = std::integral_constant<int, kValue>;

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

// The lanes to load or store are given as Whole, for a full vector, or as an
// int from 1 to the vector's width.
struct Whole {};

template <class Count>
inline constexpr bool kIsWhole = std::is_same_v<Count, Whole>;

// Calls visit(offset, count) for each kStep elements of `length`, and the rest.
template <int kStep>
void ForEachVector(int64_t length, auto visit) {
  int64_t offset = 0;
  for (; offset + kStep <= length; offset += kStep) visit(offset, Whole());
  if constexpr (kStep > 1) {
    if (offset < length) visit(offset, static_cast<int>(length - offset));
  }
}

// Covers a size of at least kStep. The last step overlaps the one before.
template <int kStep>
void ForEachOverlapping(int64_t size, auto visit) {
  for (int64_t next = 0; next < size; next += kStep) {
    visit(std::min(next, size - kStep));
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_LOOPS_H_
