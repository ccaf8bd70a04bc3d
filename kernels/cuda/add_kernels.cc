#include "kernels/cuda/add_kernels.h"

#include <cstdint>
#include <limits>
#include <list>
#include <memory>

#include "absl/strings/str_format.h"
#include "kernels/cuda/arguments.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/launch_choice.h"
#include "ops/status_macros.h"

namespace treefold::cuda {
namespace {

// Chooses and enqueues the launches of one variant.
class Launcher {
 public:
  explicit Launcher(const Variant& variant)
      : variant_(variant),
        limits_(KernelFor(workload().widest_access()),
                workload().max_warps(workload().widest_access()) * kWarpLanes) {
  }

  DType dtype() const { return variant_.dtype; }

  absl::StatusOr<Launch> Choose(const Plan& plan, int device) const {
    TREEFOLD_ASSIGN_OR_RETURN(limits, limits_.On(device));
    const Launch launch = ChooseLaunch(plan, workload(), limits);
    // The kernels number warps in 32 bits.
    if (launch.row_blocks * launch.chunks >
        std::numeric_limits<int32_t>::max() /
            (launch.block_threads / kWarpLanes)) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "%d rows of %d elements need more than 2^31 CUDA warps",
          plan.num_rows, plan.row_length));
    }
    return launch;
  }

  absl::Status EnqueueStages(Arguments& arguments, void* stream) const {
    const Launch& launch = arguments.launch;
    const void* const kernel = KernelFor(launch.access);
    Grid grid = {.blocks = launch.row_blocks * launch.chunks,
                 .block_threads = launch.block_threads,
                 .cluster_blocks = launch.meeting == Meeting::kCluster
                                       ? static_cast<int>(launch.chunks)
                                       : 1,
                 .shared_bytes = SharedBytes(launch.access == Access::kColumns
                                                 ? kStripThreads
                                                 : kRowSlots)};
    if (launch.meeting != Meeting::kScratch) {
      return Enqueue(kernel, grid, arguments, stream);
    }

    const Grid merge_grid = {.blocks = launch.merge_blocks,
                             .block_threads = kStripThreads,
                             .cluster_blocks = 1,
                             .shared_bytes = SharedBytes(kStripThreads),
                             .early = launch.overlaps};
    for (arguments.stage = 0; arguments.stage < workload().num_passes;
         ++arguments.stage) {
      TREEFOLD_RETURN_IF_ERROR(Enqueue(kernel, grid, arguments, stream));
      TREEFOLD_RETURN_IF_ERROR(
          Enqueue(variant_.merge, merge_grid, arguments, stream));
      grid.early = launch.overlaps;
    }
    return workload().writes_elements ? Enqueue(kernel, grid, arguments, stream)
                                      : absl::OkStatus();
  }

 private:
  const Workload& workload() const { return variant_.workload; }

  const void* KernelFor(Access access) const {
    return variant_.by_access[static_cast<int>(access)];
  }

  int SharedBytes(int slots) const {
    return kInboxesBytes + slots * workload().all_states_bytes;
  }

  Variant variant_;
  KernelLimits limits_;
};

class CudaKernel : public Kernel {
 public:
  CudaKernel(const Variant& general, std::span<const Variant> variants)
      : general_(general) {
    for (const Variant& variant : variants) {
      if (!variant.workload.is_general && variant.lanes == general.lanes) {
        packed_.emplace_back(variant);
      }
    }
  }

  absl::StatusOr<size_t> ScratchBytes(
      const Plan& plan, const Resources& resources) const override {
    TREEFOLD_ASSIGN_OR_RETURN(
        launch, LauncherFor(plan).Choose(plan, resources.device_index));
    return launch.scratch_bytes;
  }

  absl::Status Run(const Plan& plan, const Resources& resources,
                   AlignedScratch get_scratch) const override {
    TREEFOLD_RETURN_IF_ERROR(CheckPlan(plan));
    const Launcher& launcher = LauncherFor(plan);
    TREEFOLD_ASSIGN_OR_RETURN(launch,
                              launcher.Choose(plan, resources.device_index));
    TREEFOLD_ASSIGN_OR_RETURN(scratch, get_scratch(launch.scratch_bytes));
    Arguments arguments = ArgumentsOf(plan, launch, scratch);
    return OnDevice(resources.device_index, [&] {
      return launcher.EnqueueStages(arguments, resources.stream);
    });
  }

 private:
  const Launcher& LauncherFor(const Plan& plan) const {
    if (plan.inputs[kInput].dtype != plan.dtype) return general_;
    for (const Launcher& launcher : packed_) {
      if (launcher.dtype() == plan.dtype) return launcher;
    }
    return general_;
  }

  Launcher general_;
  std::list<Launcher> packed_;  // They cannot be moved.
};

}  // namespace

void AddKernels(std::string_view reducer, std::span<const Variant> variants,
                KernelList& kernels) {
  for (const Variant& variant : variants) {
    if (!variant.workload.is_general) continue;
    kernels.push_back(
        {reducer, variant.dtype,
         variant.ignores_order ? ElementOrder::kMemory : ElementOrder::kLogical,
         std::make_unique<CudaKernel>(variant, variants)});
  }
}

}  // namespace treefold::cuda
