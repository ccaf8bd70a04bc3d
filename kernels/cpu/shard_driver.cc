#include "kernels/cpu/shard_driver.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>

#include "kernels/cpu/batch_worker.h"
#include "kernels/cpu/driver.h"
#include "kernels/cpu/plain_states.h"
#include "kernels/cpu/row_operands.h"
#include "kernels/shard/pieces.h"

namespace treefold::cpu {
namespace {

// One batch's part in a step. Its reducers are rebuilt from the merged totals.
class ShardBatch {
 public:
  ShardBatch(const ShardStep& step, const Job& job, const BatchWork& work)
      : step_(step),
        job_(job),
        work_(work),
        facts_(ReadRowFacts(job, work.batch, work.workspace)),
        reducers_(work.workspace + job.schedule.workspace.reducers[0]),
        spare_(work.workspace + job.schedule.workspace.reducers[1]) {
    facts_.length = shard().row_length;
  }

  void PickLabels() {
    label_elements().Store(static_cast<const std::byte*>(facts_.label_elements),
                           shard().partials);
  }

  // Even if none of these rows needs it: they may be merged with one that does.
  void Fold(int pass, size_t partial_at) {
    Recall(pass);
    Start(pass);
    work_.fold(job_.routines.passes[pass], reducers_);
    states(pass).Store(stack(0), shard().partials + partial_at);
  }

  void FindLeads() {
    const int pass = shard().pass;
    Recall(pass);
    Start(pass);
    BatchWorker worker(job_, work_.batch, work_.workspace);
    const int64_t length = job_.plan.row_length;
    const bool any_masked =
        worker.FindLeads(job_.routines.passes[pass], reducers_, length) > 0;
    for (int64_t i = 0; i < facts_.rows; ++i) {
      const int64_t found = any_masked ? worker.leads()[i] : 0;
      LeadIn(shard().partials + layout().PieceAt(pass, 0), i) =
          found < length ? found : kNoneLive;
    }
  }

  // Each row has pieces of its own, which its lead decides.
  void FoldFromLeads() {
    const int pass = shard().pass;
    Recall(pass);
    Start(pass);
    BatchWorker worker(job_, work_.batch, work_.workspace);
    for (int64_t i = 0; i < facts_.rows; ++i) worker.leads()[i] = lead(pass, i);
    const int64_t first = shard().offset;
    const int64_t length = job_.plan.row_length;
    for (int number = 0; number < MaxPieces(length); ++number) {
      const auto piece_from = [&](int64_t lead) {
        Range found = {};
        ForEachPiece(PastLead(first, lead), PastLead(first + length, lead),
                     /*needs_tree=*/true, [&](ShardPiece piece) {
                       if (piece.number != number) return;
                       found = {piece.first + lead - first, piece.length};
                     });
        return found;
      };
      worker.FoldInGroups(job_.routines.passes[pass], reducers_, worker.leads(),
                          piece_from);
      states(pass).Store(stack(0),
                         shard().partials + layout().PieceAt(pass, number));
    }
  }

  // Returns the next pass that these rows need.
  int Merge() {
    int pass = shard().pass;
    if (layout().traits(pass).finds_lead) {
      if (MergeLeads()) return pass + 1;
      MergePieces(pass + 1, layout().GuessedPieceAt(pass, 0), work_.batch, 0);
      return pass + 2;
    }
    const size_t first_piece = layout().PieceAt(pass, 0);
    if (layout().traits(pass).follows_lead) {
      for (int64_t i = 0; i < facts_.rows; ++i) {
        MergePieces(pass, first_piece, {RowNumber(i), 1}, lead(pass, i));
      }
    } else {
      MergePieces(pass, first_piece, work_.batch, 0);
    }
    ++pass;
    if (pass < layout().num_passes() && layout().traits(pass).is_conditional) {
      Recall(pass);
      while (pass < layout().num_passes() && !Start(pass)) ++pass;
    }
    return pass;
  }

  void Finish() {
    if (facts_.label_elements != nullptr) {
      label_elements().Load(
          shard().totals,
          static_cast<std::byte*>(const_cast<void*>(facts_.label_elements)));
    }
    Recall(layout().num_passes());
    FinishRows(job_, work_.batch, facts_, reducers_, spare_, work_.workspace);
    if (job_.routines.footprint.writes_elements) work_.map(reducers_, spare_);
  }

 private:
  const Shard& shard() const { return step_.shard; }
  const StateLayout& layout() const { return step_.layout; }

  std::byte* stack(int entry) const {
    return work_.workspace + job_.schedule.workspace.totals +
           entry * job_.schedule.totals_bytes;
  }

  PlainStates states(int pass) const {
    return {job_, work_.batch, layout().traits(pass)};
  }
  PlainStates label_elements() const {
    return {job_, work_.batch, {job_.routines.footprint.accumulator_bytes}};
  }

  int64_t RowNumber(int64_t i) const {
    return work_.batch.first_row + i * job_.row_step();
  }

  // Of the batch's row `i`, in a plain array.
  int64_t& LeadIn(std::byte* array, int64_t i) const {
    return reinterpret_cast<int64_t*>(array)[RowNumber(i)];
  }

  // For the pass that follows it.
  int64_t lead(int pass, int64_t i) const {
    return LeadOf(LeadIn(shard().totals + layout().TotalAt(pass - 1), i),
                  shard().row_length);
  }

  // Returns whether any is not 0.
  bool MergeLeads() {
    const int pass = shard().pass;
    bool any = false;
    for (int64_t i = 0; i < facts_.rows; ++i) {
      int64_t found = kNoneLive;
      int64_t first = 0;
      std::byte* partial = shard().partials + layout().PieceAt(pass, 0);
      for (const int64_t length : shard().lengths) {
        if (length > 0 && LeadIn(partial, i) < length) {
          found = first + LeadIn(partial, i);
          break;
        }
        first += length;
        partial += shard().partial_bytes;
      }
      LeadIn(shard().totals + layout().TotalAt(pass), i) = found;
      any |= lead(pass + 1, i) != 0;
    }
    return any;
  }

  // Of `rows`, which have one lead. Each partial has them from `first_piece`.
  void MergePieces(int pass, size_t first_piece, Batch rows, int64_t lead) {
    const PlainStates plain(job_, rows, layout().traits(pass));
    PieceStack pieces = {shard().row_length - lead,
                         layout().traits(pass).needs_tree};
    const std::byte* partial = shard().partials + first_piece;
    int64_t first = 0;
    for (const int64_t length : shard().lengths) {
      ForEachPiece(
          PastLead(first, lead), PastLead(first + length, lead),
          pieces.needs_tree, [&](ShardPiece piece) {
            int top = pieces.depth;
            plain.Load(partial + piece.number * layout().ArrayBytes(pass),
                       stack(top), piece.first);
            for (int joins = pieces.Push(piece); joins > 0; --joins, --top) {
              job_.routines.passes[pass].merge(stack(top - 1), stack(top),
                                               rows.rows);
            }
          });
      first += length;
      partial += shard().partial_bytes;
    }
    plain.Store(stack(0), shard().totals + layout().TotalAt(pass));
  }

  bool Start(int pass) {
    std::swap(reducers_, spare_);
    return job_.routines.passes[pass].start(spare_, stack(0), facts_,
                                            reducers_);
  }

  // Leaves the reducers and totals as the passes before `end` would.
  void Recall(int end) {
    for (int pass = 0; pass < end; ++pass) {
      if (!Start(pass) || layout().traits(pass).finds_lead) continue;
      states(pass).Load(shard().totals + layout().TotalAt(pass), stack(0));
    }
  }

  const ShardStep& step_;
  const Job& job_;
  const BatchWork& work_;
  RowFacts facts_;
  std::byte* reducers_;
  std::byte* spare_;
};

// The routines as a step uses them: it reads its shard once at most.
Routines RoutinesFor(const ShardStep& step) {
  Routines routines = step.routines;
  Footprint& footprint = routines.footprint;
  footprint.cost = std::max(footprint.cost / footprint.num_passes, 1);
  footprint.num_passes = 1;
  footprint.reuses_terms = false;
  if (step.shard.step != Shard::Step::kFinish) {
    footprint.writes_elements = false;
    footprint.map_reads = footprint.fold_reads;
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
  const auto job_of = [&](const Plan& plan, int64_t first) {
    return Job{plan, routines,
               MakeSchedule(plan, routines.footprint, step.workers.count),
               first};
  };
  if (shard.step == Shard::Step::kFinish) {
    Plan plan = routines.footprint.writes_elements
                    ? step.plan
                    : InputSlice(step.plan, 0, 0);
    plan.num_outputs = step.plan.num_outputs;
    return visit(job_of(plan, shard.offset), &ShardBatch::Finish);
  }

  const PassTraits& traits = step.layout.traits(shard.pass);
  // With a search for the lead comes a guess at the next pass.
  const int folded = shard.pass + (traits.finds_lead ? 1 : 0);
  if (shard.step == Shard::Step::kMerge) {
    const Plan plan = InputSlice(step.plan, 0, 0);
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
    const Plan plan = InputSlice(step.plan, 0, step.plan.row_length);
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
                 const Plan plan = InputSlice(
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
