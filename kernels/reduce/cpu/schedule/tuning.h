// The sizes that the schedules of reductions are tuned to.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_TUNING_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_TUNING_H_

#include <cstdint>

#include "kernels/cpu/sizes.h"

namespace treefold::cpu {

// The most terms in a workspace. The rest of it then fits in a mebibyte.
inline constexpr int64_t kMaxTermBytes = 704 << 10;

// Of all tiles together. The rest of a workspace then fits in a mebibyte.
inline constexpr int64_t kMaxTileBytes = 640 << 10;

// The one exception: a tile of whole rows. Past it, each pass would fetch a
// cache line for every element or two.
inline constexpr int64_t kMaxTransposedBytes = 16 << 20;

// A little over main memory's latency times one core's bandwidth.
inline constexpr int64_t kStreamLeadBytes = 16 << 10;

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

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_TUNING_H_
