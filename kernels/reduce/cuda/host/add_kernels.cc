#include "kernels/reduce/cuda/host/add_kernels.h"

#include <memory>
#include <utility>

#include "kernels/cuda/launch/device.h"
#include "kernels/reduce/cuda/host/arguments.h"
#include "kernels/reduce/cuda/host/launcher.h"
#include "kernels/reduce/cuda/host/shard_launches.h"
#include "kernels/reduce/plan/planner.h"
#include "kernels/reduce/shard/shard_kernel.h"
#include "ops/status_macros.h"

namespace treefold::cuda {
namespace {

class CudaShardKernel : public ShardKernel {
 public:
  explicit CudaShardKernel(const Launchers& launchers)
      : launchers_(launchers) {}

  std::span<const PassTraits> passes() const override {
    return launchers_.general().variant().passes;
  }

  absl::StatusOr<size_t> ScratchBytes(
      const ReducePlan& plan, const Shard& shard,
      const Resources& resources) const override {
    return ShardLaunches(launchers_.For(plan), plan, shard, resources)
        .ScratchBytes();
  }

  absl::StatusOr<int> Run(const ReducePlan& plan, const Shard& shard,
                          const Resources& resources,
                          AlignedScratch get_scratch) const override {
    TREEFOLD_RETURN_IF_ERROR(CheckPlan(plan));
    const ShardLaunches launches(launchers_.For(plan), plan, shard, resources);
    TREEFOLD_ASSIGN_OR_RETURN(bytes, launches.ScratchBytes());
    TREEFOLD_ASSIGN_OR_RETURN(scratch, get_scratch(bytes));
    TREEFOLD_RETURN_IF_ERROR(OnDevice(
        resources.device_index, [&] { return launches.EnqueueAll(scratch); }));
    // No pass is skipped: to learn that no row needs one, the host would have
    // to wait for the GPU.
    return shard.pass + 1;
  }

 private:
  const Launchers& launchers_;
};

class CudaKernel : public Kernel {
 public:
  CudaKernel(const Variant& general, std::span<const Variant> variants)
      : launchers_(general, variants),
        order_(general.ignores_order ? ElementOrder::kMemory
                                     : ElementOrder::kLogical) {}

  absl::StatusOr<size_t> ScratchBytes(
      const Call& call, const Resources& resources) const override {
    const ReducePlan plan = MakeReducePlan(call, order_);
    TREEFOLD_ASSIGN_OR_RETURN(
        launch, launchers_.For(plan).Choose(plan, resources.device_index));
    return launch.scratch_bytes;
  }

  absl::Status Run(const Call& call, const Resources& resources,
                   AlignedScratch get_scratch) const override {
    const ReducePlan plan = MakeReducePlan(call, order_);
    TREEFOLD_RETURN_IF_ERROR(CheckPlan(plan));
    const Launcher& launcher = launchers_.For(plan);
    TREEFOLD_ASSIGN_OR_RETURN(launch,
                              launcher.Choose(plan, resources.device_index));
    TREEFOLD_ASSIGN_OR_RETURN(scratch, get_scratch(launch.scratch_bytes));
    Arguments arguments = ArgumentsOf(plan, launch, scratch);
    return OnDevice(resources.device_index, [&] {
      return launcher.EnqueueStages(arguments, resources.stream);
    });
  }

  const ShardKernel* for_shards() const override { return &for_shards_; }

 private:
  Launchers launchers_;
  ElementOrder order_;
  CudaShardKernel for_shards_{launchers_};
};

}  // namespace

void AddReduceKernels(std::string_view reducer,
                      std::span<const Variant> variants, KernelList& kernels) {
  for (const Variant& variant : variants) {
    if (!variant.workload.is_general) continue;
    kernels.push_back({reducer, variant.dtype,
                       std::make_unique<CudaKernel>(variant, variants)});
  }
}

}  // namespace treefold::cuda
