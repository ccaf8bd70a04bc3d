#include "kernels/reduce/cpu/add_kernels.h"

#include <cstddef>
#include <memory>
#include <optional>

#include "kernels/reduce/cpu/driver/driver.h"
#include "kernels/reduce/cpu/driver/labels.h"
#include "kernels/reduce/cpu/driver/shard_driver.h"
#include "kernels/reduce/cpu/schedule/schedule.h"
#include "kernels/reduce/plan/planner.h"
#include "kernels/reduce/shard/shard_kernel.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold::cpu {
namespace {

absl::Status CheckLabels(const Job& job, int64_t row_length) {
  const std::optional<int64_t> label = FindLabelOutOfRange(job, row_length);
  if (!label.has_value()) return absl::OkStatus();
  return absl::NotFoundError(
      Message("label %d is outside [0, %d)", *label, row_length));
}

class CpuShardKernel : public ShardKernel {
 public:
  CpuShardKernel(const Tables<Routines>& tables, size_t index)
      : tables_(tables), index_(index) {}

  std::span<const PassTraits> passes() const override {
    return tables_[0][index_].pass_traits;
  }

  absl::StatusOr<size_t> ScratchBytes(
      const ReducePlan& plan, const Shard& shard,
      const Resources& resources) const override {
    return cpu::ScratchBytes(ShardStep{
        plan, shard, tables_[0][index_], {plan, passes()}, resources.workers});
  }

  absl::StatusOr<int> Run(const ReducePlan& plan, const Shard& shard,
                          const Resources& resources,
                          AlignedScratch get_scratch) const override {
    TREEFOLD_ASSIGN_OR_RETURN(target, TargetInUse());
    const ShardStep step = {plan,
                            shard,
                            tables_[target][index_],
                            {plan, passes()},
                            resources.workers};
    // Not sooner, so that a bad label keeps no shard waiting for another.
    if (shard.step == Shard::Step::kFinish) {
      TREEFOLD_RETURN_IF_ERROR(
          CheckLabels({plan, step.routines}, shard.row_length));
    }
    TREEFOLD_ASSIGN_OR_RETURN(scratch, get_scratch(cpu::ScratchBytes(step)));
    return Drive(step, static_cast<std::byte*>(scratch));
  }

 private:
  Tables<Routines> tables_;
  size_t index_;
};

class CpuKernel : public Kernel {
 public:
  CpuKernel(const Tables<Routines>& tables, size_t index)
      : tables_(tables), index_(index), for_shards_(tables, index) {}

  absl::StatusOr<size_t> ScratchBytes(
      const Call& call, const Resources& resources) const override {
    return cpu::ScratchBytes(
        MakeSchedule(PlanOf(call), footprint(), resources.workers.count));
  }

  absl::Status Run(const Call& call, const Resources& resources,
                   AlignedScratch get_scratch) const override {
    TREEFOLD_ASSIGN_OR_RETURN(target, TargetInUse());
    const ReducePlan plan = PlanOf(call);
    const Job job = {plan, tables_[target][index_],
                     MakeSchedule(plan, footprint(), resources.workers.count)};
    if (plan.num_inputs > 1) {
      TREEFOLD_RETURN_IF_ERROR(CheckLabels(job, plan.row_length));
    }
    TREEFOLD_ASSIGN_OR_RETURN(scratch,
                              get_scratch(cpu::ScratchBytes(job.schedule)));
    Drive(job, resources.workers, static_cast<std::byte*>(scratch));
    return absl::OkStatus();
  }

  const ShardKernel* for_shards() const override { return &for_shards_; }

 private:
  const Footprint& footprint() const { return tables_[0][index_].footprint; }

  ReducePlan PlanOf(const Call& call) const {
    return MakeReducePlan(call, footprint().ignores_order
                                    ? ElementOrder::kMemory
                                    : ElementOrder::kLogical);
  }

  Tables<Routines> tables_;
  size_t index_;
  CpuShardKernel for_shards_;
};

}  // namespace

void AddReduceKernels(const Tables<Routines>& tables, KernelList& list) {
  for (size_t i = 0; i < tables[0].size(); ++i) {
    const Routines& routines = tables[0][i];
    list.push_back({routines.reducer, routines.footprint.element,
                    std::make_unique<CpuKernel>(tables, i)});
  }
}

}  // namespace treefold::cpu
