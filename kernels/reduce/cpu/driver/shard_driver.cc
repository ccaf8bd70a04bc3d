#include "kernels/reduce/cpu/driver/shard_driver.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

#include "kernels/reduce/cpu/driver/driver.h"
#include "kernels/reduce/cpu/driver/shard_batch.h"
#include "kernels/reduce/shard/pieces.h"

namespace treefold::cpu {
namespace {

// The routines as a step uses them: it reads its shard once at most.
Routines RoutinesFor(const ShardStep& step) {
  Routines routines = step.routines;
  Footprint& footprint = routines.footprint;
  footprint.cost = std::max(footprint.cost / footprint.num_passes, 1);
  footprint.num_passes = 1;
  footprint.reuses_terms = false;
  if (step.shard.step != Shard::Step::kFinish) {
    footprint.writes_elements = false;
    footprint.epilogue_reads = footprint.fold_reads;
  }
  return routines;
}

void MakeRoomForStack(int entries, Schedule& schedule) {
  WorkspaceLayout& workspace = schedule.workspace;
  workspace.totals = workspace.size;
  workspace.size += entries * schedule.totals_bytes;
}

// Calls visit(job, action), where action(batch) is to be done for each
// ShardBatch. A merge lowers `next_pass` to any that a batch needs.
void ForEachJob(const ShardStep& step, std::atomic<int>& next_pass,
                const auto& visit) {
  const Shard& shard = step.shard;
  const Routines routines = RoutinesFor(step);
  const auto job_of = [&](const ReducePlan& plan, int64_t first) {
    return Job{plan, routines,
               MakeSchedule(plan, routines.footprint, step.workers.count),
               first};
  };
  if (shard.step == Shard::Step::kFinish) {
    ReducePlan plan = routines.footprint.writes_elements
                          ? step.plan
                          : PlanOfRange(step.plan, 0, 0);
    plan.num_outputs = step.plan.num_outputs;
    return visit(job_of(plan, shard.offset), &ShardBatch::Finish);
  }

  const PassTraits& traits = step.layout.traits(shard.pass);
  // The step that searches for the lead also folds the next pass, on the guess
  // that every lead is 0.
  const int folded = shard.pass + (traits.finds_lead ? 1 : 0);
  if (shard.step == Shard::Step::kMerge) {
    const ReducePlan plan = PlanOfRange(step.plan, 0, 0);
    Job job = job_of(plan, 0);
    MakeRoomForStack(
        MaxStackDepth(shard.row_length, step.layout.traits(folded)),
        job.schedule);
    return visit(job, [&](ShardBatch& batch) {
      const int needed = batch.Merge();
      int known = next_pass;
      while (needed < known &&
             !next_pass.compare_exchange_weak(known, needed)) {
      }
    });
  }

  const auto whole_shard = [&](int threads, const auto& action) {
    const ReducePlan plan = PlanOfRange(step.plan, 0, step.plan.row_length);
    visit(Job{plan, routines, MakeSchedule(plan, routines.footprint, threads),
              shard.offset},
          action);
  };
  if (step.layout.LabelBytes(shard.pass) > 0) {
    whole_shard(1, &ShardBatch::PickLabels);
  }
  if (traits.follows_lead) {
    return whole_shard(step.workers.count, &ShardBatch::FoldFromLeads);
  }
  if (traits.finds_lead) whole_shard(1, &ShardBatch::FindLeads);
  ForEachPiece(shard.offset, shard.offset + step.plan.row_length,
               step.layout.traits(folded).needs_tree, [&](ShardPiece piece) {
                 const ReducePlan plan = PlanOfRange(
                     step.plan, piece.first - shard.offset, piece.length);
                 const size_t at =
                     traits.finds_lead
                         ? step.layout.GuessedPieceAt(shard.pass, piece.number)
                         : step.layout.PieceAt(shard.pass, piece.number);
                 visit(job_of(plan, piece.first),
                       [&](ShardBatch& batch) { batch.Fold(folded, at); });
               });
}

void MergeLabelElements(const Shard& shard, size_t bytes) {
  std::fill_n(shard.totals, bytes, std::byte{0});
  for (size_t i = 0; i < shard.lengths.size(); ++i) {
    std::transform(shard.totals, shard.totals + bytes,
                   shard.partials + i * shard.partial_bytes, shard.totals,
                   std::bit_or());
  }
}

}  // namespace

size_t ScratchBytes(const ShardStep& step) {
  size_t bytes = 0;
  std::atomic<int> unused;
  ForEachJob(step, unused, [&](const Job& job, const auto& /*action*/) {
    bytes = std::max(bytes, ScratchBytes(job.schedule));
  });
  return bytes;
}

int Drive(const ShardStep& step, std::byte* scratch) {
  if (step.shard.step == Shard::Step::kMerge) {
    MergeLabelElements(step.shard, step.layout.LabelBytes(step.shard.pass));
  }
  std::atomic<int> next_pass = step.layout.num_passes();
  ForEachJob(step, next_pass, [&](const Job& job, const auto& action) {
    Drive(job, step.workers, scratch, [&](const BatchWork& work) {
      ShardBatch batch(step, job, work);
      std::invoke(action, batch);
    });
  });
  return next_pass;
}

}  // namespace treefold::cpu
