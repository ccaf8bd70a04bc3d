#include "kernels/cuda/launch_choice.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace treefold::cuda {
namespace {

int64_t Knob(const char* name, int64_t value) {
  const char* text = std::getenv(name);
  return text ? std::atoll(text) : value;
}

int64_t CeilDiv(int64_t a, int64_t b) { return a == 0 ? 0 : (a - 1) / b + 1; }

// Of the least power of two that is at least `n`.
int CeilLog2(int64_t n) {
  return n <= 1
             ? 0
             : static_cast<int>(std::bit_width(static_cast<uint64_t>(n - 1)));
}

constexpr int kStripLog2 = std::countr_zero(unsigned{kStripThreads});

int64_t PacksOf(const Plan& plan, const Workload& workload) {
  return CeilDiv(plan.row_length, kPackBytes / workload.element_bytes);
}

int64_t SpansOf(int64_t packs, Access access, const Workload& workload) {
  return CeilDiv(
      packs, int64_t{RowPacks(access, workload.element_bytes)} * kWarpLanes);
}

Access RowAccess(const Plan& plan, const Workload& workload) {
  const Indexer reduced = plan.reduced();
  const int64_t* const strides = reduced.inner().strides;
  if (reduced.rank > 1 || strides[kInput] != 1 ||
      (plan.outputs[0].result == Result::kElements &&
       strides[kFirstOutput] != 1)) {
    return Access::kStridedRows;
  }
  const int64_t half_spans =
      SpansOf(2 * PacksOf(plan, workload), Access::kLongRows, workload);
  return half_spans > 1 ? Access::kLongRows : Access::kShortRows;
}

// Rows of one span at most.
Launch ManyRowsInABlock(const Plan& plan, Access access,
                        const Workload& workload) {
  const int threads = Knob("K_THREADS", 128);
  const int64_t packs = PacksOf(plan, workload);
  const int lanes_log2 = std::min<int>(
      kWarpLanesLog2,
      std::max<int>(
          CeilLog2(CeilDiv(packs, RowPacks(access, workload.element_bytes))),
          std::min<int>(CeilLog2(packs) - Knob("K_MINPACKS", 1),
                        Knob("K_MINLANES", 2))));
  return {.access = access,
          .rows = {.lanes_log2 = lanes_log2, .warps = 1},
          .block_threads = threads,
          .row_blocks = CeilDiv(plan.num_rows, threads >> lanes_log2),
          .chunks = 1};
}

Launch Rows(const Plan& plan, const Workload& workload,
            const DeviceLimits& limits) {
  const Access access = RowAccess(plan, workload);
  const int64_t spans = SpansOf(PacksOf(plan, workload), access, workload);
  if (spans <= 1) return ManyRowsInABlock(plan, access, workload);
  const auto with = [&](int64_t warps, Meeting meeting) -> Launch {
    return {.access = access,
            .rows = {.lanes_log2 = kWarpLanesLog2,
                     .warps = static_cast<int>(warps)},
            .block_threads = static_cast<int>(warps) * kWarpLanes,
            .row_blocks = plan.num_rows,
            .chunks = CeilDiv(spans, warps),
            .meeting = meeting};
  };
  if (spans <= std::min<int>(MaxRowWarps(access), Knob("K_BLOCK", 16)))
    return with(spans, Meeting::kNone);
  const bool small =
      plan.num_rows * spans <= limits.multiprocessors * Knob("K_SMALL", 128);
  if (workload.rereads || small) {
    for (int warps = Knob("K_CLUSTERWARPS", 8); warps <= MaxRowWarps(access);
         warps *= 2) {
      if (spans <= warps) return with(spans, Meeting::kNone);
      if (CeilDiv(spans, warps) <= limits.cluster_blocks) {
        return with(warps, Meeting::kCluster);
      }
    }
  }
  return with(Knob("K_SPLITWARPS", 8), Meeting::kScratch);
}

Launch Columns(const Plan& plan, const Workload& workload,
               const DeviceLimits& limits) {
  const int tile_log2 =
      CeilLog2(kColumnPacks * kPackBytes / workload.element_bytes);
  const int length_log2 = std::max(CeilLog2(plan.row_length), tile_log2);
  const int rows_log2 = std::min(CeilLog2(plan.num_rows), kStripLog2);
  const auto with = [&](int width_log2, int slice_log2) -> Launch {
    const int64_t chunks = std::max<int64_t>(
        1, CeilDiv(plan.row_length,
                   int64_t{kStripThreads} >> width_log2 << slice_log2));
    return {.access = Access::kColumns,
            .strips = {width_log2, slice_log2},
            .block_threads = kStripThreads,
            .row_blocks = CeilDiv(plan.num_rows, int64_t{1} << width_log2),
            .chunks = chunks,
            .meeting = chunks > 1 ? Meeting::kScratch : Meeting::kNone};
  };
  const int64_t wanted_blocks =
      limits.multiprocessors * Knob("K_COLBLOCKS", 32);

  // Whole rows in a block, in as many slices as keep a strip wide enough.
  const int slices_wanted = std::max<int>(
      length_log2 - tile_log2 -
          (workload.rereads ? Knob("K_REREADTILES", 0) : Knob("K_TILES", 2)),
      0);
  const int width_log2 = std::min<int>(
      rows_log2,
      std::max<int>(kStripLog2 - slices_wanted, Knob("K_MINWIDTH", 5)));
  const int slice_log2 =
      std::max(length_log2 - (kStripLog2 - width_log2), tile_log2);
  if (slice_log2 <= kMaxSliceLog2) {
    const Launch whole = with(width_log2, slice_log2);
    if (whole.row_blocks >= wanted_blocks ||
        slice_log2 - tile_log2 <= Knob("K_NOSPLIT", 3)) {
      return whole;
    }
  }

  // Otherwise wide strips, in the longest chunks that still fill the device.
  const int split_width_log2 =
      std::min<int>(rows_log2, Knob("K_SPLITWIDTH", 7));
  const int shortest_log2 = std::max<int>(
      tile_log2, CeilLog2(Knob("K_RATIO", 128) * workload.state_bytes /
                          workload.element_bytes) -
                     (kStripLog2 - split_width_log2));
  Launch split = with(split_width_log2, std::min(length_log2, kMaxSliceLog2));
  while (split.strips.slice_log2 > shortest_log2 &&
         split.row_blocks * split.chunks < wanted_blocks) {
    split = with(split_width_log2, split.strips.slice_log2 - 1);
  }
  return split;
}

void AddMerge(const Plan& plan, const Workload& workload, Launch& launch) {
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
}

}  // namespace

Launch ChooseLaunch(const Plan& plan, const Workload& workload,
                    const DeviceLimits& limits) {
  Launch launch = plan.is_columns() ? Columns(plan, workload, limits)
                                    : Rows(plan, workload, limits);
  if (launch.meeting == Meeting::kScratch) AddMerge(plan, workload, launch);
  return launch;
}

}  // namespace treefold::cuda
