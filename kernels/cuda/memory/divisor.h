#ifndef TREEFOLD_KERNELS_CUDA_MEMORY_DIVISOR_H_
#define TREEFOLD_KERNELS_CUDA_MEMORY_DIVISOR_H_

#include <bit>
#include <cstdint>

namespace treefold::cuda {

// Divides by multiplying (Granlund and Montgomery), as a GPU has no integer
// division. The host makes it, and kernels call Quotient.
struct Divisor {
  static Divisor Of(uint64_t divisor) {
    const int shift = static_cast<int>(std::bit_width(divisor - 1));
    const __uint128_t excess = (uint64_t{1} << shift) - divisor;
    return {static_cast<uint64_t>((excess << 64) / divisor + 1), shift};
  }

  uint64_t multiplier;
  int shift;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_MEMORY_DIVISOR_H_
