#include "kernels/reduce/cuda/host/launch_choice.h"

#include <algorithm>
#include <bit>

#include "kernels/resources.h"

namespace treefold::cuda {
namespace {

// The figures below are bandwidths on an H100, with 256 MB of input.

// Up to here a row has one block. Larger blocks leave a multiprocessor too few
// of them to overlap one's loads with another's barriers: softmax over 20,001
// float32 ran at 2.8 TB/s in one block, and at 2.9 in a cluster of five.
constexpr int kMostWarpsAlone = 16;

// The warps in each of the blocks that share a row. Each block adds a partial
// state, which favours 8. Gathered rows, whose threads need more registers,
// were 10% faster with 4.
constexpr int kSharingWarps = 8;
constexpr int kFewerSharingWarps = 4;

// A cluster spares a second launch, which costs 3%, but its blocks wait for
// each other, and from this size that costs more.
constexpr int kLargestCheapCluster = 8;

// Covers DRAM's latency. From 8 MiB, data leaves L2 again before it is used.
constexpr int kPrefetchBytes = 2 << 20;

// A warp's worth of columns. At half of that, sums were 5% slower.
constexpr int kNarrowestStripLog2 = 5;
// Where strips meet in scratch, wider ones leave more partial states.
constexpr int kSplitStripLog2 = 6;
// A thread that reads a column once takes this many tiles, to pay for its
// set-up.
constexpr int kWantedTilesLog2 = 2;
// Walking this many tiles is quicker than a second launch.
constexpr int kUnsplitTilesLog2 = 3;
// Enough that the last wave of blocks is a small part of the time.
constexpr int kWantedBlocksPerMultiprocessor = 32;
// Bytes of input for each byte of scratch, and what any call may have besides.
constexpr int kInputToScratchRatio = 100;
constexpr size_t kSpareScratch = (1 << 20) - kScratchAlignment;

constexpr int kStripLog2 = std::countr_zero(unsigned{kStripThreads});

int64_t CeilDiv(int64_t a, int64_t b) { return a == 0 ? 0 : (a - 1) / b + 1; }

// Of the least power of two that is at least `n`.
int CeilLog2(int64_t n) {
  return n <= 1
             ? 0
             : static_cast<int>(std::bit_width(static_cast<uint64_t>(n - 1)));
}

size_t ShareOfScratch(const ReducePlan& plan) {
  const int bytes =
      std::min(Info(plan.inputs[kInput].dtype).bytes, Info(plan.dtype).bytes);
  return plan.num_rows * plan.row_length / kInputToScratchRatio * bytes;
}

bool HasTooMuchScratch(const Launch& launch, const ReducePlan& plan) {
  return launch.scratch_bytes > ShareOfScratch(plan) + kSpareScratch;
}

// Completes a launch whose chunks meet in scratch.
Launch WithMerge(Launch launch, const ReducePlan& plan,
                 const Workload& workload) {
  const int chunks_log2 = CeilLog2(launch.chunks);
  const int slices_log2 =
      std::clamp(chunks_log2 - CeilLog2(kMergeTile), 0, kStripLog2);
  launch.merge = {.width_log2 = kStripLog2 - slices_log2,
                  .slice_log2 = chunks_log2 - slices_log2};
  launch.merge_blocks = CeilDiv(plan.num_rows, kStripThreads >> slices_log2);
  launch.totals_bytes = plan.num_rows * workload.state_bytes;
  launch.partials_bytes = launch.totals_bytes << chunks_log2;
  launch.scratch_bytes =
      launch.partials_bytes + workload.num_passes * launch.totals_bytes;
  return launch;
}

// The lanes that it takes to hold a row.
int64_t LanesFor(const ReducePlan& plan, const Workload& workload,
                 Access access) {
  return CeilDiv(plan.row_length,
                 int64_t{workload.row_packs(access)} * workload.pack_length());
}

Access RowAccess(const ReducePlan& plan, const Workload& workload) {
  const Indexer reduced = plan.reduced();
  const int64_t* const strides = reduced.inner().strides;
  if (workload.is_general || reduced.rank > 1 || strides[kInput] != 1 ||
      (workload.writes_elements && strides[kFirstOutput] != 1)) {
    return Access::kStridedRows;
  }
  return LanesFor(plan, workload, Access::kLongRows) > kWarpLanes / 2
             ? Access::kLongRows
             : Access::kShortRows;
}

// The warps in each of the blocks that share a row.
int64_t SharingWarps(int64_t spans, Access access, const Workload& workload) {
  if (access == Access::kStridedRows) return kFewerSharingWarps;
  if (CeilDiv(spans, kFewerSharingWarps) > kLargestCheapCluster) {
    return kSharingWarps;
  }
  const bool leaves_a_block_half_empty =
      CeilDiv(spans, kFewerSharingWarps) % 2 != 0;
  return workload.num_passes == 1 || leaves_a_block_half_empty
             ? kFewerSharingWarps
             : kSharingWarps;
}

Launch Rows(const ReducePlan& plan, const Workload& workload,
            const DeviceLimits& limits) {
  const Access access = RowAccess(plan, workload);
  const int64_t lanes = LanesFor(plan, workload, access);
  if (lanes <= kWarpLanes) {
    constexpr int kThreads = kRowBlockWarps * kWarpLanes;
    const int lanes_log2 = CeilLog2(lanes);
    return {.access = access,
            .rows = {.lanes_log2 = lanes_log2, .warps = 1},
            .block_threads = kThreads,
            .row_blocks = CeilDiv(plan.num_rows, kThreads >> lanes_log2),
            .chunks = 1};
  }

  const int64_t spans = CeilDiv(lanes, kWarpLanes);
  const auto with = [&](int64_t warps, MergeSite merge_site) -> Launch {
    return {.access = access,
            .rows = {.lanes_log2 = kWarpLanesLog2,
                     .warps = static_cast<int>(warps)},
            .block_threads = static_cast<int>(warps) * kWarpLanes,
            .row_blocks = plan.num_rows,
            .chunks = CeilDiv(spans, warps),
            .merge_site = merge_site};
  };
  if (spans <= std::min(kMostWarpsAlone, workload.max_warps(access) / 2)) {
    return with(spans, MergeSite::kNone);
  }

  // Any cluster is worth its cost where it saves reading the row again, or
  // where the input is so small that a second launch would show.
  const int64_t sharing = SharingWarps(spans, access, workload);
  const bool stays_on_chip =
      workload.rereads ||
      plan.num_rows * spans <= int64_t{limits.multiprocessors} * kMaxBlockWarps;
  const bool repays_a_cluster =
      workload.num_passes > 1 ||
      CeilDiv(spans, kFewerSharingWarps) <= kLargestCheapCluster;
  const int64_t most = stays_on_chip      ? workload.max_warps(access)
                       : repays_a_cluster ? sharing
                                          : 0;
  for (int64_t warps = sharing; warps <= most; warps *= 2) {
    if (spans <= warps) return with(spans, MergeSite::kNone);
    if (CeilDiv(spans, warps) <= limits.cluster_blocks) {
      return with(warps, MergeSite::kCluster);
    }
  }
  Launch launch = WithMerge(with(sharing, MergeSite::kScratch), plan, workload);
  for (int64_t warps = 2 * sharing;
       warps <= workload.max_warps(access) && HasTooMuchScratch(launch, plan);
       warps *= 2) {
    launch = spans <= warps
                 ? with(spans, MergeSite::kNone)
                 : WithMerge(with(warps, MergeSite::kScratch), plan, workload);
  }
  return launch;
}

Launch Strips(const ReducePlan& plan, const Workload& workload,
              StripShape shape) {
  const int64_t slices = kStripThreads >> shape.width_log2;
  const int64_t chunk_length = slices << shape.slice_log2;
  const int64_t chunks =
      std::max<int64_t>(1, CeilDiv(plan.row_length, chunk_length));
  const Launch launch = {
      .access = Access::kColumns,
      .strips = shape,
      .block_threads = kStripThreads,
      .row_blocks = CeilDiv(plan.num_rows, int64_t{1} << shape.width_log2),
      .chunks = chunks,
      .merge_site = chunks > 1 ? MergeSite::kScratch : MergeSite::kNone};
  return chunks > 1 ? WithMerge(launch, plan, workload) : launch;
}

// Strips of whole rows, in as many slices as keep them wide enough.
StripShape UnsplitShape(const ReducePlan& plan, const Workload& workload,
                        int tile_log2) {
  const int length_log2 = std::max(CeilLog2(plan.row_length), tile_log2);
  int slices_log2 = length_log2 - tile_log2;
  if (!workload.rereads) {
    slices_log2 -= kWantedTilesLog2;
    // Use one slice instead of two, as the second may be nearly empty.
    if (slices_log2 < 2) slices_log2 = 0;
  }
  const int width_log2 =
      std::min(CeilLog2(plan.num_rows),
               std::max(kStripLog2 - slices_log2, kNarrowestStripLog2));
  return {width_log2,
          std::max(length_log2 - (kStripLog2 - width_log2), tile_log2)};
}

Launch Columns(const ReducePlan& plan, const Workload& workload,
               const DeviceLimits& limits) {
  const int tile_log2 =
      CeilLog2(int64_t{workload.column_packs()} * workload.pack_length());
  const int longest_log2 = tile_log2 + workload.column_tiles_log2();
  const auto fills_the_device = [&](const Launch& launch) {
    return launch.row_blocks * launch.chunks >=
           int64_t{limits.multiprocessors} * kWantedBlocksPerMultiprocessor;
  };

  const StripShape unsplit = UnsplitShape(plan, workload, tile_log2);
  if (unsplit.slice_log2 <= longest_log2) {
    const Launch launch = Strips(plan, workload, unsplit);
    if (fills_the_device(launch) ||
        unsplit.slice_log2 <= tile_log2 + kUnsplitTilesLog2) {
      return launch;
    }
  }

  // The longest slices that fill the device, if there is scratch for them.
  int width_log2 = std::min(CeilLog2(plan.num_rows), kSplitStripLog2);
  Launch launch = Strips(plan, workload, {width_log2, longest_log2});
  while (width_log2 > 0 && HasTooMuchScratch(launch, plan)) {
    launch = Strips(plan, workload, {--width_log2, longest_log2});
  }
  for (int slice_log2 = longest_log2 - 1;
       slice_log2 >= tile_log2 + kWantedTilesLog2 && !fills_the_device(launch);
       --slice_log2) {
    const Launch finer = Strips(plan, workload, {width_log2, slice_log2});
    if (finer.scratch_bytes > ShareOfScratch(plan)) break;
    launch = finer;
  }
  return launch;
}

// Whether the memory after a row is the next row.
bool IsDense(const ReducePlan& plan) {
  return plan.num_rows == 1 ||
         (plan.kept_rank == 1 &&
          plan.kept().inner().strides[kInput] == plan.row_length);
}

}  // namespace

Launch ChooseLaunch(const ReducePlan& plan, const Workload& workload,
                    const DeviceLimits& limits) {
  Launch launch = plan.is_columns() ? Columns(plan, workload, limits)
                                    : Rows(plan, workload, limits);
  // Elsewhere, enough loads are in flight without it.
  if (limits.is_hopper() && launch.access == Access::kLongRows &&
      workload.writes_elements && IsDense(plan)) {
    launch.prefetch_bytes = kPrefetchBytes;
  }
  launch.overlaps = limits.is_hopper();
  return launch;
}

Launch ChooseStagedLaunch(const ReducePlan& plan, const Workload& workload,
                          const DeviceLimits& limits) {
  Launch launch = ChooseLaunch(plan, workload,
                               {limits.multiprocessors, /*cluster_blocks=*/1});
  // The kernel for short rows has no stages. That for strided rows does, and
  // its spans have the same shape.
  if (launch.access == Access::kShortRows) launch.access = Access::kStridedRows;
  return launch;
}

Launch ChooseRowsAlone(const ReducePlan& plan) {
  return {.merge = {.width_log2 = kStripLog2},
          .merge_blocks = CeilDiv(plan.num_rows, kStripThreads)};
}

}  // namespace treefold::cuda
