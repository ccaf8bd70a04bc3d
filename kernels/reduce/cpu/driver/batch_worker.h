#ifndef TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_BATCH_WORKER_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_BATCH_WORKER_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "kernels/reduce/cpu/driver/job.h"
#include "kernels/reduce/cpu/routines.h"

namespace treefold::cpu {

// One thread's work on one batch, a segment at a time, in its own workspace.
class BatchWorker {
 public:
  BatchWorker(const Job& job, Batch batch, std::byte* workspace)
      : job_(job), batch_(batch), workspace_(workspace) {}

  // Where Fold leaves its outcome.
  std::byte* totals() const {
    return workspace_ + job_.schedule.workspace.totals;
  }

  // Folds `range` as a tree of its own, wherever it begins.
  void Fold(const Pass& pass, const void* reducers, Range range);

  // Where FindLeads leaves one for each row.
  int64_t* leads() const {
    return reinterpret_cast<int64_t*>(workspace_ +
                                      job_.schedule.workspace.leads);
  }

  // Searches the positions before `end`. A row that is masked in all of them
  // gets `end` as its lead. Returns the furthest lead. If that is 0, leads()
  // may be unwritten.
  int64_t FindLeads(const Pass& pass, const void* reducers, int64_t end);

  // Zeroes the kept terms before `end`, which a fold from a lead may not reach.
  void ClearTerms(int64_t end) const;

  // Folds each row from its lead in leads() to its end.
  void FoldFromLeads(const Pass& pass, const void* reducers);

  // Fold, where each row has the range that range_from(its lead) gives.
  void FoldInGroups(const Pass& pass, const void* reducers,
                    const int64_t* leads,
                    absl::FunctionRef<Range(int64_t lead)> range_from);

  void RunEpilogue(const void* reducers, const void* epilogues, Range range);

 private:
  // Fills in the panel's data and coefficients. Later panels go on to `end`.
  void Read(Reads reads, Panel& panel, int64_t end);
  Panel PanelToFold(const Pass& pass, Range segment, int64_t end);
  Coefficients Gather(int operand, Range segment, int64_t end);
  Lines GatherBySlabs(int operand, Range segment, int64_t end);
  Lines Terms(Range segment) const;

  // What an input's tile holds.
  struct Held {
    Range range = {-1, 0};
    Coefficients lines;
  };

  const Job& job_;
  Batch batch_;
  std::byte* workspace_;
  int64_t rows_before_ = 0;  // If this is a part of the workspace's batch.
  std::array<Held, kMaxDataInputs + kMaxCoefficients> held_;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_BATCH_WORKER_H_
