// The sizes that schedules are tuned to, and arithmetic on sizes.

#ifndef TREEFOLD_KERNELS_CPU_SIZES_H_
#define TREEFOLD_KERNELS_CPU_SIZES_H_

#include <algorithm>
#include <bit>
#include <cstdint>

namespace treefold::cpu {

// What stays in the first- and second-level caches of current cores, with room
// for as much again, and in one core's share of the third.
inline constexpr int64_t kL1Bytes = 16 << 10;
inline constexpr int64_t kL2Bytes = 256 << 10;
inline constexpr int64_t kL3Bytes = 6 << 20;

// Addresses this far apart share a set of the first-level cache.
inline constexpr int64_t kL1WayBytes = 4 << 10;

// The most terms in a workspace. The rest of it then fits in a mebibyte.
inline constexpr int64_t kMaxTermBytes = 704 << 10;

// Of all tiles together. The rest of a workspace then fits in a mebibyte.
inline constexpr int64_t kMaxTileBytes = 640 << 10;

// The one exception: a tile of whole rows. Past it, each pass would fetch a
// cache line for every element or two.
inline constexpr int64_t kMaxTransposedBytes = 16 << 20;

// A little over main memory's latency times one core's bandwidth.
inline constexpr int64_t kStreamLeadBytes = 16 << 10;

// Elements times cost: what repays handing work to another thread.
inline constexpr int64_t kGrain = 1 << 17;

// So that threads end at about the same time.
inline constexpr int64_t kPartsPerThread = 4;

// Lines long enough to stream from memory, with states that stay in cache.
inline constexpr int64_t kMaxLineBytes = 20 << 10;

// Shorter lines waste cache lines and loop overhead.
inline constexpr int64_t kMinLineLength = 64;

// Shorter runs are gathered. This many fill a vector of 16-bit elements.
inline constexpr int64_t kMinRunLength = 32;

// Whole vectors of 16-bit elements.
inline constexpr int64_t kLineStep = 32;

// Enough to hide the calls through Routines, even for the shortest rows.
inline constexpr int64_t kMaxBatchRows = 1024;

// Those calls cost about as much as gathering this many elements one by one.
inline constexpr int64_t kMinBatchElements = 192;

// Folding some rows apart, from a lead of their own, costs as much as this many
// elements.
inline constexpr int64_t kLeadGroupCost = 600;

// Among shorter rows even of noise, a batch nearly always has a confident one.
inline constexpr int64_t kMinShortcutLength = 20;

// At least 1. A tiny call takes no division.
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
