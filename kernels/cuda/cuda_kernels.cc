#include "kernels/cuda/cuda_kernels.h"

#include <cstdint>
#include <limits>
#include <memory>

#include "absl/strings/str_format.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/entry_points.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/launch_choice.h"
#include "kernels/reducers/all_reducers.h"
#include "kernels/reducers/elements.h"
#include "ops/status_macros.h"

namespace treefold {
namespace cuda {
namespace {

absl::Status CheckAlignment(const void* data, int element_bytes) {
  if (reinterpret_cast<uintptr_t>(data) % element_bytes == 0) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("CUDA data at %p is not aligned to its %d-byte elements",
                      data, element_bytes));
}

Arguments ArgumentsOf(const Plan& plan, const Launch& launch, int element_bytes,
                      void* scratch) {
  const auto input = reinterpret_cast<uintptr_t>(plan.input);
  Arguments arguments = {.launch = launch,
                         .stage = kAllStages,
                         .scratch = static_cast<std::byte*>(scratch),
                         .input_begin = input,
                         .input_end = input + element_bytes,
                         .rows = plan.kept().inner(),
                         .plan = plan};
  for (int i = 0; i < plan.reduced_rank + plan.kept_rank; ++i) {
    const Axis& axis = plan.axes[i];
    const int64_t reach =
        (axis.size - 1) * axis.strides[kInput] * element_bytes;
    (reach < 0 ? arguments.input_begin : arguments.input_end) += reach;
  }
  return arguments;
}

class CudaKernel : public Kernel {
 public:
  CudaKernel(EntryPoints entry_points, Workload workload)
      : entry_points_(entry_points), workload_(workload) {}

  absl::StatusOr<size_t> ScratchBytes(
      const Plan& plan, const Resources& resources) const override {
    TREEFOLD_ASSIGN_OR_RETURN(launch, Choose(plan, resources));
    return launch.scratch_bytes;
  }

  absl::Status Run(const Plan& plan, const Resources& resources,
                   AlignedScratch get_scratch) const override {
    TREEFOLD_RETURN_IF_ERROR(
        CheckAlignment(plan.input, workload_.element_bytes));
    for (int i = 0; i < plan.num_outputs; ++i) {
      const Output& output = plan.outputs[i];
      TREEFOLD_RETURN_IF_ERROR(
          CheckAlignment(output.data, Info(output.dtype).bytes));
    }
    TREEFOLD_ASSIGN_OR_RETURN(launch, Choose(plan, resources));
    TREEFOLD_ASSIGN_OR_RETURN(scratch, get_scratch(launch.scratch_bytes));
    Arguments arguments =
        ArgumentsOf(plan, launch, workload_.element_bytes, scratch);
    return OnDevice(resources.device_index,
                    [&] { return EnqueueStages(arguments, resources.stream); });
  }

 private:
  absl::StatusOr<Launch> Choose(const Plan& plan,
                                const Resources& resources) const {
    TREEFOLD_ASSIGN_OR_RETURN(
        limits, LimitsOf(resources.device_index, entry_points_.by_access[0]));
    const Launch launch = ChooseLaunch(plan, workload_, limits);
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
    const int slot_bytes = workload_.num_passes * kMaxStateBytes;
    const void* const kernel =
        entry_points_.by_access[static_cast<int>(launch.access)];
    Grid grid = {.blocks = launch.row_blocks * launch.chunks,
                 .block_threads = launch.block_threads,
                 .cluster_blocks = launch.meeting == Meeting::kCluster
                                       ? static_cast<int>(launch.chunks)
                                       : 1,
                 .shared_bytes = slot_bytes * (launch.access == Access::kColumns
                                                   ? kStripThreads
                                                   : kRowSlots)};
    if (launch.meeting != Meeting::kScratch) {
      return Enqueue(kernel, grid, arguments, stream);
    }

    const Grid merge_grid = {.blocks = launch.merge_blocks,
                             .block_threads = kStripThreads,
                             .cluster_blocks = 1,
                             .shared_bytes = slot_bytes * kStripThreads,
                             .early = launch.overlaps};
    for (arguments.stage = 0; arguments.stage < workload_.num_passes;
         ++arguments.stage) {
      TREEFOLD_RETURN_IF_ERROR(Enqueue(kernel, grid, arguments, stream));
      TREEFOLD_RETURN_IF_ERROR(
          Enqueue(entry_points_.merge, merge_grid, arguments, stream));
      grid.early = launch.overlaps;
    }
    return workload_.writes_elements ? Enqueue(kernel, grid, arguments, stream)
                                     : absl::OkStatus();
  }

  EntryPoints entry_points_;
  Workload workload_;
};

template <template <class> class Reducer, class T>
KernelEntry EntryOf(std::string_view name) {
  using R = Reducer<AccumulatorOf<T>>;
  return {name, kDTypeOf<T>,
          kIgnoresOrder<R> ? ElementOrder::kMemory : ElementOrder::kLogical,
          std::make_unique<CudaKernel>(EntryPointsOf<Reducer, T>(),
                                       kWorkloadOf<R, T>)};
}

template <template <class> class Reducer>
void AddKernels(std::string_view name, KernelList& kernels) {
  kernels.push_back(EntryOf<Reducer, Float16>(name));
  kernels.push_back(EntryOf<Reducer, BFloat16>(name));
  kernels.push_back(EntryOf<Reducer, float>(name));
  kernels.push_back(EntryOf<Reducer, double>(name));
}

}  // namespace
}  // namespace cuda

KernelList CudaKernels() {
  KernelList kernels;
#define TREEFOLD_REDUCER(name, Reducer) \
  cuda::AddKernels<Reducer>(name, kernels);
#include "kernels/reducers/list.inc"
#undef TREEFOLD_REDUCER
  return kernels;
}

}  // namespace treefold
