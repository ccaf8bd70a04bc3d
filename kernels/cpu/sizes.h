// The sizes that every kind's schedule is tuned to, and arithmetic on sizes.

#ifndef TREEFOLD_KERNELS_CPU_SIZES_H_
#define TREEFOLD_KERNELS_CPU_SIZES_H_

#include <algorithm>
#include <bit>
#include <cstdint>

namespace treefold::cpu {

// Working sets that fill at most half of a current core's L1 and L2 caches, and
// that fit its share of L3.
inline constexpr int64_t kL1Bytes = 16 << 10;
inline constexpr int64_t kL2Bytes = 256 << 10;
inline constexpr int64_t kL3Bytes = 6 << 20;

// Addresses this far apart share a set of the first-level cache.
inline constexpr int64_t kL1WayBytes = 4 << 10;

// The least work, in elements times their cost, that is worth another thread.
inline constexpr int64_t kGrain = 1 << 17;

// Work is cut into this many parts for each thread, so that threads end at
// about the same time.
inline constexpr int64_t kPartsPerThread = 4;

// The result is at least 1. The test spares a tiny call the division.
inline int64_t CeilDiv(int64_t a, int64_t b) {
  return a <= b ? 1 : (a - 1) / b + 1;
}

inline int64_t RoundUp(int64_t a, int64_t power_of_two) {
  return (a + power_of_two - 1) & -power_of_two;
}

// At least 1.
inline int64_t BitFloor(int64_t a) {
  return static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(a, 1))));
}

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_SIZES_H_
