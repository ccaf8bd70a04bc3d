// The sizes that the schedules of reductions are tuned to.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_TUNING_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_TUNING_H_

#include <cstdint>

#include "kernels/cpu/sizes.h"

namespace treefold::cpu {

// The most bytes of terms in a workspace, so that the whole of it fits in a
// mebibyte.
inline constexpr int64_t kMaxTermBytes = 704 << 10;

// Likewise for all the tiles together.
inline constexpr int64_t kMaxTileBytes = 640 << 10;

// The limit for the one larger tile, which holds whole transposed rows. Without
// it, each pass fetches a cache line for every element or two.
inline constexpr int64_t kMaxTransposedBytes = 16 << 20;

// The prefetch distance: a little over main memory's latency times one core's
// bandwidth.
inline constexpr int64_t kPrefetchBytes = 16 << 10;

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

// A batch's calls through Routines cost about as much as gathering this many
// elements one by one.
inline constexpr int64_t kMinBatchElements = 192;

// Folding some rows apart, from a lead of their own, costs as much as this many
// elements.
inline constexpr int64_t kLeadGroupCost = 600;

// A batch of shorter rows nearly always has a confident one, even in random
// data, so the shortcut would fail.
inline constexpr int64_t kMinShortcutLength = 20;

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_TUNING_H_
