#include "kernels/cpu/family.h"

#include <cstddef>
#include <memory>
#include <optional>

#include "kernels/cpu/driver.h"
#include "kernels/cpu/labels.h"
#include "kernels/cpu/schedule.h"
#include "kernels/cpu/shard_driver.h"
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

class CpuKernel : public Kernel {
 public:
  CpuKernel(const Tables& tables, size_t index)
      : tables_(tables), index_(index) {}

  absl::StatusOr<size_t> ScratchBytes(
      const Plan& plan, const Resources& resources) const override {
    return cpu::ScratchBytes(MakeSchedule(plan, tables_[0][index_].footprint,
                                          resources.workers.count));
  }

  absl::Status Run(const Plan& plan, const Resources& resources,
                   AlignedScratch get_scratch) const override {
    TREEFOLD_ASSIGN_OR_RETURN(target, TargetInUse());
    const Routines& routines = tables_[target][index_];
    const Job job = {
        plan, routines,
        MakeSchedule(plan, routines.footprint, resources.workers.count)};
    if (plan.num_inputs > 1) {
      TREEFOLD_RETURN_IF_ERROR(CheckLabels(job, plan.row_length));
    }
    TREEFOLD_ASSIGN_OR_RETURN(scratch,
                              get_scratch(cpu::ScratchBytes(job.schedule)));
    Drive(job, resources.workers, static_cast<std::byte*>(scratch));
    return absl::OkStatus();
  }

 private:
  Tables tables_;
  size_t index_;
};

class CpuShardKernel : public ShardKernel {
 public:
  CpuShardKernel(const Tables& tables, size_t index,
                 std::span<const PassTraits> passes)
      : tables_(tables), index_(index), passes_(passes) {}

  std::span<const PassTraits> passes() const override { return passes_; }

  absl::StatusOr<size_t> ScratchBytes(
      const Plan& plan, const Shard& shard,
      const Resources& resources) const override {
    return cpu::ScratchBytes(ShardStep{
        plan, shard, tables_[0][index_], {plan, passes_}, resources.workers});
  }

  absl::StatusOr<int> Run(const Plan& plan, const Shard& shard,
                          const Resources& resources,
                          AlignedScratch get_scratch) const override {
    TREEFOLD_ASSIGN_OR_RETURN(target, TargetInUse());
    const ShardStep step = {plan,
                            shard,
                            tables_[target][index_],
                            {plan, passes_},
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
  Tables tables_;
  size_t index_;
  std::span<const PassTraits> passes_;
};

}  // namespace

void AddKernels(const Tables& tables,
                std::initializer_list<std::span<const PassTraits>> passes,
                KernelList& list) {
  for (size_t i = 0; i < tables[0].size(); ++i) {
    const Routines& routines = tables[0][i];
    list.push_back(
        {routines.reducer, routines.footprint.element,
         routines.footprint.ignores_order ? ElementOrder::kMemory
                                          : ElementOrder::kLogical,
         std::make_unique<CpuKernel>(tables, i),
         std::make_unique<CpuShardKernel>(tables, i, passes.begin()[i])});
  }
}

}  // namespace treefold::cpu
