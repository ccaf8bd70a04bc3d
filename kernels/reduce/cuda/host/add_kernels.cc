#include "kernels/cuda/add_kernels.h"

#include <memory>
#include <utility>

#include "kernels/cuda/arguments.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/launcher.h"
#include "kernels/cuda/shard_launches.h"
#include "ops/status_macros.h"

namespace treefold::cuda {
namespace {

class CudaKernel : public Kernel {
 public:
  explicit CudaKernel(std::shared_ptr<const Launchers> launchers)
      : launchers_(std::move(launchers)) {}

  absl::StatusOr<size_t> ScratchBytes(
      const Plan& plan, const Resources& resources) const override {
    TREEFOLD_ASSIGN_OR_RETURN(
        launch, launchers_->For(plan).Choose(plan, resources.device_index));
    return launch.scratch_bytes;
  }

  absl::Status Run(const Plan& plan, const Resources& resources,
                   AlignedScratch get_scratch) const override {
    TREEFOLD_RETURN_IF_ERROR(CheckPlan(plan));
    const Launcher& launcher = launchers_->For(plan);
    TREEFOLD_ASSIGN_OR_RETURN(launch,
                              launcher.Choose(plan, resources.device_index));
    TREEFOLD_ASSIGN_OR_RETURN(scratch, get_scratch(launch.scratch_bytes));
    Arguments arguments = ArgumentsOf(plan, launch, scratch);
    return OnDevice(resources.device_index, [&] {
      return launcher.EnqueueStages(arguments, resources.stream);
    });
  }

 private:
  std::shared_ptr<const Launchers> launchers_;
};

class CudaShardKernel : public ShardKernel {
 public:
  explicit CudaShardKernel(std::shared_ptr<const Launchers> launchers)
      : launchers_(std::move(launchers)) {}

  std::span<const PassTraits> passes() const override {
    return launchers_->general().variant().passes;
  }

  absl::StatusOr<size_t> ScratchBytes(
      const Plan& plan, const Shard& shard,
      const Resources& resources) const override {
    return ShardLaunches(launchers_->For(plan), plan, shard, resources)
        .ScratchBytes();
  }

  absl::StatusOr<int> Run(const Plan& plan, const Shard& shard,
                          const Resources& resources,
                          AlignedScratch get_scratch) const override {
    TREEFOLD_RETURN_IF_ERROR(CheckPlan(plan));
    const ShardLaunches launches(launchers_->For(plan), plan, shard, resources);
    TREEFOLD_ASSIGN_OR_RETURN(bytes, launches.ScratchBytes());
    TREEFOLD_ASSIGN_OR_RETURN(scratch, get_scratch(bytes));
    TREEFOLD_RETURN_IF_ERROR(OnDevice(
        resources.device_index, [&] { return launches.EnqueueAll(scratch); }));
    // To learn that no row needs a pass, the host would have to wait.
    return shard.pass + 1;
  }

 private:
  std::shared_ptr<const Launchers> launchers_;
};

}  // namespace

void AddKernels(std::string_view reducer, std::span<const Variant> variants,
                KernelList& kernels) {
  for (const Variant& variant : variants) {
    if (!variant.workload.is_general) continue;
    const auto launchers = std::make_shared<Launchers>(variant, variants);
    kernels.push_back(
        {reducer, variant.dtype,
         variant.ignores_order ? ElementOrder::kMemory : ElementOrder::kLogical,
         std::make_unique<CudaKernel>(launchers),
         std::make_unique<CudaShardKernel>(launchers)});
  }
}

}  // namespace treefold::cuda
