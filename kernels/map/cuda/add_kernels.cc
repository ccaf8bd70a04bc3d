#include "kernels/map/cuda/add_kernels.h"

#include <memory>

#include "kernels/cuda/launch/checks.h"
#include "kernels/cuda/launch/device.h"
#include "kernels/float_mode.h"
#include "kernels/map/cuda/launch_choice.h"
#include "kernels/map/plan.h"
#include "ops/status_macros.h"

namespace treefold::cuda {
namespace {

absl::Status CheckPlan(const MapPlan& plan) {
  absl::Status status = CheckRank(plan.rank);
  plan.ForEachOperand([&](int i) {
    const auto& [data, dtype, is_host_number] = plan.operands[i];
    if (!is_host_number) status.Update(CheckAlignment(data, dtype));
  });
  return status;
}

// Over the arguments' elements, if there are any.
absl::Status Launch(const void* kernel, int elements_per_thread,
                    MapArguments& arguments, void* stream) {
  const int64_t count = arguments.end - arguments.first;
  if (count == 0) return absl::OkStatus();
  const Grid grid = {
      .blocks = (count - 1) / (int64_t{kMapThreads} * elements_per_thread) + 1,
      .block_threads = kMapThreads,
      .cluster_blocks = 1};
  return Enqueue(kernel, grid, &arguments, stream);
}

class CudaKernel : public Kernel {
 public:
  explicit CudaKernel(const MapKernels& kernels) : kernels_(kernels) {}

  absl::Status Run(const Call& call, const Resources& resources,
                   AlignedScratch /*get_scratch*/) const override {
    const MapPlan plan = MakeMapPlan(call);
    TREEFOLD_RETURN_IF_ERROR(CheckPlan(plan));
    const ScopedIeeeMode mode;  // The host rounds its numbers.
    MapArguments arguments = MapArgumentsOf(plan);
    return OnDevice(resources.device_index, [&] {
      arguments.end = PackedElements(plan);
      TREEFOLD_RETURN_IF_ERROR(Launch(kernels_.packed, kFragmentLength,
                                      arguments, resources.stream));
      arguments.first = arguments.end;
      arguments.end = plan.count;
      return Launch(kernels_.general, kMapUnroll, arguments, resources.stream);
    });
  }

 private:
  MapKernels kernels_;
};

}  // namespace

void AddMapKernels(std::span<const MapKernels> functions, KernelList& list) {
  for (const MapKernels& kernels : functions) {
    list.push_back({kernels.function, kernels.accumulator,
                    std::make_unique<CudaKernel>(kernels)});
  }
}

}  // namespace treefold::cuda
