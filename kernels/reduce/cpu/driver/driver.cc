#include "kernels/reduce/cpu/driver/driver.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/cpu/huge_pages.h"
#include "kernels/cpu/share_out.h"
#include "kernels/float_mode.h"
#include "kernels/reduce/cpu/driver/batch_worker.h"
#include "kernels/reduce/cpu/driver/row_operands.h"
#include "kernels/reduce/cpu/schedule/tuning.h"

namespace treefold::cpu {
namespace {

// Numbers the batches in the input's memory order.
class Batches {
 public:
  explicit Batches(const Job& job)
      : schedule_(job.schedule),
        axis_size_(job.batch_axis().size),
        row_step_(job.row_step()),
        size_(job.plan.kept_rank == 1 ? schedule_.batches_per_axis
                                      : job.plan.num_rows / axis_size_ *
                                            schedule_.batches_per_axis) {}

  int64_t size() const { return size_; }

  Batch operator[](int64_t index) const {
    // Spares small batches the divisions below.
    if (size_ == schedule_.batches_per_axis && row_step_ == 1) {
      const int64_t first = index * schedule_.batch_rows;
      return {first, std::min(schedule_.batch_rows, axis_size_ - first)};
    }
    const int64_t inner = index % row_step_;
    const int64_t part = index / row_step_ % schedule_.batches_per_axis;
    const int64_t outer = index / row_step_ / schedule_.batches_per_axis;
    const int64_t first = part * schedule_.batch_rows;
    return {(outer * axis_size_ + first) * row_step_ + inner,
            std::min(schedule_.batch_rows, axis_size_ - first)};
  }

 private:
  const Schedule& schedule_;
  int64_t axis_size_;
  int64_t row_step_;
  int64_t size_;
};

// Calls visit(index, workspace) for each index below `count`. Each task takes
// neighbouring ones, and has a workspace to itself.
void InWorkspaces(const Schedule& schedule, const Workers& workers,
                  std::byte* scratch, int64_t count, const auto& visit) {
  ShareOut(workers, schedule.threads, count,
           [&](int64_t task, int64_t first, int64_t end) {
             std::byte* workspace = scratch + task * schedule.workspace.size;
             for (int64_t i = first; i < end; ++i) visit(i, workspace);
           });
}

// Has BatchWorker's interface, but shares one batch's chunks among all the
// threads. It leaves its totals in the first thread's workspace.
class ChunkedWorker {
 public:
  ChunkedWorker(const Job& job, Batch batch, const Workers& workers,
                std::byte* scratch)
      : job_(job),
        batch_(batch),
        workers_(workers),
        scratch_(scratch),
        first_(job, batch, scratch) {}

  std::byte* totals() const { return first_.totals(); }

  int64_t* leads() const { return first_.leads(); }

  int64_t FindLeads(const Pass& pass, const void* reducers, int64_t end) const {
    const auto find = [&](int64_t before) {
      return BatchWorker(job_, batch_, scratch_)
          .FindLeads(pass, reducers, before);
    };
    // The other threads are idle here, so test the first element alone before
    // gathering a whole tile.
    return find(1) == 0 ? 0 : find(end);
  }

  void ClearTerms(int64_t end) const { first_.ClearTerms(end); }

  void Fold(const Pass& pass, const void* reducers, Range /*whole_row*/) const {
    FoldChunks(pass, [&](BatchWorker& worker, Range chunk) {
      worker.Fold(pass, reducers, chunk);
    });
  }

  void FoldFromLeads(const Pass& pass, const void* reducers) const {
    FoldChunks(pass, [&](BatchWorker& worker, Range chunk) {
      worker.FoldInGroups(pass, reducers, leads(), [&](int64_t lead) {
        const int64_t first =
            std::min(lead + chunk.first, job_.plan.row_length);
        return Range{first,
                     std::min(chunk.length, job_.plan.row_length - first)};
      });
    });
  }

  void RunEpilogue(const void* reducers, const void* epilogues,
                   Range /*whole_row*/) const {
    ForEachChunk([&](BatchWorker& worker, int64_t /*chunk*/, Range range) {
      worker.RunEpilogue(reducers, epilogues, range);
    });
  }

 private:
  // Merges the totals of fold(worker, chunk).
  void FoldChunks(const Pass& pass, const auto& fold) const {
    const Schedule& schedule = job_.schedule;
    const auto partial = [&](int64_t chunk) {
      return scratch_ + schedule.threads * schedule.workspace.size +
             chunk * schedule.totals_bytes;
    };
    ForEachChunk([&](BatchWorker& worker, int64_t chunk, Range range) {
      fold(worker, range);
      std::memcpy(partial(chunk), worker.totals(), schedule.totals_bytes);
    });
    for (int64_t gap = 1; gap < schedule.num_chunks; gap *= 2) {
      for (int64_t chunk = 0; chunk + gap < schedule.num_chunks;
           chunk += 2 * gap) {
        pass.merge(partial(chunk), partial(chunk + gap), batch_.rows);
      }
    }
    std::memcpy(totals(), partial(0), schedule.totals_bytes);
  }

  void ForEachChunk(const auto& visit) const {
    const Schedule& schedule = job_.schedule;
    InWorkspaces(schedule, workers_, scratch_, schedule.num_chunks,
                 [&](int64_t chunk, std::byte* workspace) {
                   BatchWorker worker(job_, batch_, workspace);
                   const int64_t first = chunk * schedule.chunk_length;
                   visit(worker, chunk,
                         Range{first, std::min(schedule.chunk_length,
                                               job_.plan.row_length - first)});
                 });
  }

  const Job& job_;
  Batch batch_;
  const Workers& workers_;
  std::byte* scratch_;
  BatchWorker first_;
};

// Leaves each row's lead in worker.leads(), and returns true, unless all are 0.
bool PrepareLeads(const Job& job, Batch batch, const Pass& search,
                  const void* reducers, auto& worker) {
  const int64_t length = job.plan.row_length;
  const int64_t furthest = worker.FindLeads(search, reducers, length);
  if (furthest == 0) return false;
  if (furthest == length) {
    std::replace(worker.leads(), worker.leads() + batch.rows, length,
                 int64_t{0});
  }
  worker.ClearTerms(furthest);
  return true;
}

// Runs a reducer's passes and its epilogue on one batch, as functions/reducer.h
// describes. A shortcut that has failed is likely to fail again, so the call's
// later batches skip it.
void RunPasses(const Job& job, Batch batch, std::byte* workspace, auto& worker,
               std::atomic<bool>& tries_shortcut) {
  const Range whole_row = {0, job.plan.row_length};
  const RowFacts facts = ReadRowFacts(job, batch, workspace);
  std::byte* reducers = workspace + job.schedule.workspace.reducers[0];
  std::byte* spare = workspace + job.schedule.workspace.reducers[1];
  bool has_leads = false;
  const auto fold = [&](const Pass& pass) {
    has_leads ? worker.FoldFromLeads(pass, reducers)
              : worker.Fold(pass, reducers, whole_row);
  };
  for (const Pass& pass : job.routines.passes) {
    std::swap(reducers, spare);
    if (!pass.start(spare, worker.totals(), facts, reducers)) continue;
    if (pass.finds_lead()) {
      has_leads = PrepareLeads(job, batch, pass, reducers, worker);
      continue;
    }
    if (pass.shortcut != nullptr &&
        tries_shortcut.load(std::memory_order_relaxed)) {
      fold(*pass.shortcut);
      if (pass.complete(reducers, worker.totals(), batch.rows)) continue;
      tries_shortcut.store(false, std::memory_order_relaxed);
    }
    fold(pass);
  }
  FinishRows(job, batch, facts, reducers, spare, workspace);
  if (job.routines.footprint.writes_elements) {
    worker.RunEpilogue(reducers, spare, whole_row);
  }
}

// Calls visit(batch, workspace, worker).
void ForEachBatch(const Job& job, const Workers& workers, std::byte* scratch,
                  const auto& visit) {
  const Schedule& schedule = job.schedule;
  alignas(kVectorBytes) std::byte on_stack[kStackWorkspaceBytes];
  if (ScratchBytes(schedule) == 0) scratch = on_stack;
  if (job.routines.footprint.writes_elements) {
    const ReducePlan& plan = job.plan;
    AskForHugePages(plan.outputs[0].data, plan.outputs[0].dtype,
                    {plan.axes, plan.axes + plan.reduced_rank + plan.kept_rank},
                    kFirstOutput);
  }

  const Batches batches(job);
  if (schedule.num_chunks == 0) {
    InWorkspaces(schedule, workers, scratch, batches.size(),
                 [&](int64_t i, std::byte* workspace) {
                   const Batch batch = batches[i];
                   visit(batch, workspace, BatchWorker(job, batch, workspace));
                 });
  } else {
    const ScopedIeeeMode mode;
    for (int64_t i = 0; i < batches.size(); ++i) {
      const Batch batch = batches[i];
      visit(batch, scratch, ChunkedWorker(job, batch, workers, scratch));
    }
  }
}

}  // namespace

void Drive(const Job& job, const Workers& workers, std::byte* scratch) {
  std::atomic<bool> tries_shortcut = job.plan.row_length >= kMinShortcutLength;
  ForEachBatch(job, workers, scratch,
               [&](Batch batch, std::byte* workspace, auto&& worker) {
                 RunPasses(job, batch, workspace, worker, tries_shortcut);
               });
}

void Drive(const Job& job, const Workers& workers, std::byte* scratch,
           absl::FunctionRef<void(const BatchWork&)> visit) {
  const Range whole_row = {0, job.plan.row_length};
  ForEachBatch(job, workers, scratch,
               [&](Batch batch, std::byte* workspace, auto&& worker) {
                 visit({batch, workspace,
                        [&](const Pass& pass, const void* reducers) {
                          worker.Fold(pass, reducers, whole_row);
                        },
                        [&](const void* reducers, const void* epilogues) {
                          worker.RunEpilogue(reducers, epilogues, whole_row);
                        }});
               });
}

}  // namespace treefold::cpu
