// How a call is laid out on the GPU: plain data that the host chooses and the
// kernels read.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_LAUNCH_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_LAUNCH_H_

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/hardware.h"
#include "kernels/inline.h"
#include "kernels/reduce/plan/plan.h"

namespace treefold::cuda {

enum class Access : uint8_t {
  kLongRows,     // Contiguous, with whole warps on each.
  kShortRows,    // Contiguous, with a group of lanes on each.
  kStridedRows,  // Any strides, through the indexer.
  kColumns,      // Side by side, with any strides.
};
inline constexpr int kNumAccesses = 4;

// Warps in a block that has many rows.
inline constexpr int kRowBlockWarps = 4;

// A thread of the merge kernel has this many states in flight.
inline constexpr int kMergeTile = 16;

// Threads in a block of the column and merge kernels.
inline constexpr int kStripThreads = 256;

// Shared memory begins with a cluster's inbox for each pass. Then each pass has
// this many states in the row kernel, and one for each thread in the others.
inline constexpr int kMaxPasses = 8;
inline constexpr int kInboxesBytes = 8 * kMaxPasses;
inline constexpr int kRowSlots = kMaxBlockWarps + kMaxClusterBlocks;

// Enough for a chunk from each of 2^31 blocks.
inline constexpr int kMaxMergeTilesLog2 = 19;

// A span is the subtree of a row that a group of lanes holds in registers, with
// the lanes' packs interleaved. A short row is one span, and a long one has a
// span for each warp.
struct RowShape {
  int lanes_log2;  // Of a group.
  int warps;       // Of a block, on one row. If 1, a block has many rows.
};

// A strip is the neighbouring rows that one block takes side by side. The
// block's chunk of each is cut into slices, and a thread folds one slice of one
// row.
struct StripShape {
  int width_log2;  // Rows side by side.
  int slice_log2;  // Elements in a slice.
};

// Where the states of a row's chunks are merged. Each block folds one chunk.
enum class MergeSite : int32_t {
  kNone,     // A row is one chunk.
  kCluster,  // In the shared memory of a thread block cluster.
  kScratch,  // In scratch, by a launch of the merge kernel after each pass.
};

struct Launch {
  Access access;       // Which kernel.
  RowShape rows;       // Of the row kernel.
  StripShape strips;   // Of the column kernel.
  int prefetch_bytes;  // How far ahead long rows prefetch; 0 for not at all.
  int block_threads;
  int64_t row_blocks;  // The grid is row_blocks * chunks.
  int64_t chunks;
  MergeSite merge_site;

  // With MergeSite::kScratch.
  bool overlaps;  // Whether a launch may start before the one ahead has ended.
  StripShape merge;
  int64_t merge_blocks;
  size_t partials_bytes;  // Scratch begins with these,
  size_t totals_bytes;    // and goes on with this many for each pass.
  size_t scratch_bytes;
};

// A launch's stage is the one pass that it runs, or the number of passes if it
// runs only the epilogue. With kAllStages, one launch does everything.
inline constexpr int kAllStages = -1;

// What the kernels read of a ReducePlan.
struct DevicePlan {
  TREEFOLD_INLINE Indexer reduced() const { return {axes, reduced_rank}; }
  TREEFOLD_INLINE Indexer kept() const {
    return {axes + reduced_rank, kept_rank};
  }

  Input inputs[kMaxInputs];
  Output outputs[kMaxOutputs];
  DType dtype;
  double parameter;
  int64_t num_rows;
  int64_t row_length;
  int reduced_rank;
  int kept_rank;
  Axis axes[kMaxAxes];
};

// How the general kernels get at an operand's elements along a row.
enum class Route : uint8_t {
  kIndexed,   // Through the indexer, with any conversion.
  kDirect,    // They lie one stride apart, and at most need widening.
  kConstant,  // A coefficient that is absent, or the same all along.
};

// The most subtrees that wait for a sibling: one for each bit of a length.
inline constexpr int kMaxWaiting = 64;

// Enough for the GPUs of two machines.
inline constexpr int kShardsPerLaunch = 16;

// The partials of some neighbouring shards, as StateLayout has them.
struct Gathered {
  std::byte* partials;
  size_t partial_bytes;
  size_t array_bytes;
  int64_t num_shards;
  int64_t first;  // Where they start in the row.
  int64_t lengths[kShardsPerLaunch];
};

// The one parameter of every kernel.
struct Arguments {
  Launch launch;
  int stage;
  std::byte* scratch;
  // Wide loads may cover a row's neighbours, but stay within these addresses.
  uintptr_t input_begin;
  uintptr_t input_end;
  // The inner kept axis, where the kernels find it at a constant address.
  Axis rows;
  Route routes[kMaxOperands];
  int output_of[kNumRowResults];  // Or -1, if the call does not ask for it.
  // The number of the first per_row input. Any labels are just before it.
  int first_row_input;
  DevicePlan plan;

  std::byte* totals[kMaxPasses];  // Of each pass, if there are stages.

  // If the plan is of a shard: the row's length, the plan's place in it, and
  // for each row the element that its label picks. Otherwise row_length, 0 and
  // null.
  bool is_shard;
  int64_t whole_length;
  int64_t offset;
  std::byte* label_elements;
  Gathered gathered;  // For the kernels that merge shards.
};
static_assert(sizeof(Arguments) <= 4096);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_LAUNCH_H_
