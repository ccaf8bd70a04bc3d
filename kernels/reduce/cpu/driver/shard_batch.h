#ifndef TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_SHARD_BATCH_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_SHARD_BATCH_H_

#include <cstddef>
#include <cstdint>

#include "kernels/reduce/cpu/driver/driver.h"
#include "kernels/reduce/cpu/driver/plain_states.h"
#include "kernels/reduce/cpu/driver/shard_driver.h"

namespace treefold::cpu {

// One batch's part in a step. Its reducers are rebuilt from the merged totals.
class ShardBatch {
 public:
  ShardBatch(const ShardStep& step, const Job& job, const BatchWork& work);

  void PickLabels() {
    label_elements().Store(static_cast<const std::byte*>(facts_.label_elements),
                           shard().partials);
  }

  // Runs the pass even if no row of this batch needs it, because another
  // batch's row may, and then all rows are merged.
  void Fold(int pass, size_t partial_at);

  void FindLeads();

  // Each row has pieces of its own, which its lead decides.
  void FoldFromLeads();

  // Returns the next pass that these rows need.
  int Merge();

  void Finish();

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
    return {job_, work_.batch, {job_.routines.footprint.accumulator_bytes()}};
  }

  int64_t RowNumber(int64_t i) const {
    return work_.batch.first_row + i * job_.row_step();
  }

  // The lead of the batch's row `i`, in an array with an entry for each row of
  // the call.
  int64_t& LeadIn(std::byte* array, int64_t i) const {
    return reinterpret_cast<int64_t*>(array)[RowNumber(i)];
  }

  // The merged lead of row `i`, for the pass that follows the search.
  int64_t lead(int pass, int64_t i) const {
    return LeadOf(LeadIn(shard().totals + layout().TotalAt(pass - 1), i),
                  shard().row_length);
  }

  // Merges the shards' leads. Returns whether any is not 0.
  bool MergeLeads();

  // Merges the pieces of `rows`, which all have this lead. In each shard's
  // partial, the pieces start at byte `first_piece`.
  void MergePieces(int pass, size_t first_piece, Batch rows, int64_t lead);

  bool Start(int pass);

  // Leaves the reducers and totals as the passes before `end` would.
  void Recall(int end);

  const ShardStep& step_;
  const Job& job_;
  const BatchWork& work_;
  RowFacts facts_;
  std::byte* reducers_;
  std::byte* spare_;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_SHARD_BATCH_H_
