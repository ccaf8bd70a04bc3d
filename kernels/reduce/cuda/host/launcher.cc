#include "kernels/reduce/cuda/host/launcher.h"

#include <cstdint>
#include <limits>

#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold::cuda {

Launcher::Launcher(const Variant& variant)
    : variant_(variant),
      limits_(KernelFor(workload().widest_access()),
              workload().max_warps(workload().widest_access()) * kWarpLanes) {}

absl::StatusOr<Launch> Launcher::Choose(const ReducePlan& plan, int device,
                                        Choice choice) const {
  TREEFOLD_ASSIGN_OR_RETURN(limits, limits_.On(device));
  const Launch launch = choice(plan, workload(), limits);
  // The kernels number warps in 32 bits.
  if (launch.row_blocks * launch.chunks >
      std::numeric_limits<int32_t>::max() /
          (launch.block_threads / kWarpLanes)) {
    return absl::InvalidArgumentError(
        Message("%d rows of %d elements need more than 2^31 CUDA warps",
                plan.num_rows, plan.row_length));
  }
  return launch;
}

absl::Status Launcher::EnqueueStages(Arguments& arguments, void* stream) const {
  const Launch& launch = arguments.launch;
  if (launch.merge_site != MergeSite::kScratch) {
    return EnqueueReader(arguments, stream);
  }
  for (arguments.stage = 0; arguments.stage < workload().num_passes;
       ++arguments.stage) {
    TREEFOLD_RETURN_IF_ERROR(EnqueueReader(
        arguments, stream, arguments.stage > 0 && launch.overlaps));
    TREEFOLD_RETURN_IF_ERROR(EnqueueMerge(arguments, stream));
  }
  return workload().writes_elements
             ? EnqueueReader(arguments, stream, launch.overlaps)
             : absl::OkStatus();
}

absl::Status Launcher::EnqueueReader(Arguments& arguments, void* stream,
                                     bool early) const {
  const Launch& launch = arguments.launch;
  const Grid grid = {
      .blocks = launch.row_blocks * launch.chunks,
      .block_threads = launch.block_threads,
      .cluster_blocks = launch.merge_site == MergeSite::kCluster
                            ? static_cast<int>(launch.chunks)
                            : 1,
      .shared_bytes = SharedBytes(
          launch.access == Access::kColumns ? kStripThreads : kRowSlots),
      .early = early};
  return Enqueue(KernelFor(launch.access), grid, &arguments, stream);
}

absl::Status Launcher::EnqueueMerge(Arguments& arguments, void* stream) const {
  const Grid grid = {.blocks = arguments.launch.merge_blocks,
                     .block_threads = kStripThreads,
                     .cluster_blocks = 1,
                     .shared_bytes = SharedBytes(kStripThreads),
                     .early = arguments.launch.overlaps};
  return Enqueue(variant_.merge, grid, &arguments, stream);
}

absl::Status Launcher::EnqueueLeadPieces(Arguments& arguments,
                                         void* stream) const {
  const Grid grid = {.blocks = arguments.plan.num_rows,
                     .block_threads = kStripThreads,
                     .cluster_blocks = 1,
                     .shared_bytes = SharedBytes(kStripThreads + kMaxWaiting)};
  return Enqueue(variant_.lead_pieces, grid, &arguments, stream);
}

Launchers::Launchers(const Variant& general, std::span<const Variant> variants)
    : general_(general) {
  for (const Variant& variant : variants) {
    if (!variant.workload.is_general &&
        variant.accumulator == general.accumulator) {
      tuned_.emplace_back(variant);
    }
  }
}

const Launcher& Launchers::For(const ReducePlan& plan) const {
  if (plan.inputs[kInput].dtype != plan.dtype) return general_;
  for (const Launcher& launcher : tuned_) {
    if (launcher.variant().dtype == plan.dtype) return launcher;
  }
  return general_;
}

}  // namespace treefold::cuda
