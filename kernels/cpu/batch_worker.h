#ifndef TREEFOLD_KERNELS_CPU_BATCH_WORKER_H_
#define TREEFOLD_KERNELS_CPU_BATCH_WORKER_H_

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/job.h"
#include "kernels/cpu/operand.h"
#include "kernels/cpu/routines.h"

namespace treefold::cpu {

// One thread's work on one batch, a segment at a time, in its own workspace.
class BatchWorker {
 public:
  BatchWorker(const Job& job, Batch batch, std::byte* workspace);

  // Where Fold leaves its outcome.
  std::byte* totals() const {
    return workspace_ + job_.schedule.workspace.totals;
  }

  // `range` must be a subtree.
  void Fold(const Pass& pass, const void* reducers, Range range);

  void Map(const void* reducers, const void* maps, Range range);

  // Stores each row's results, from totals().
  void Finish(const void* reducers) const;

 private:
  Range SegmentAt(int64_t first, int64_t end) const;
  Lines Read(Range segment);
  Lines Terms(Range segment) const;

  const Job& job_;
  Batch batch_;
  std::byte* workspace_;
  Operand input_;
  int64_t gathered_ = -1;  // Where the segment in the input tile begins.
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_BATCH_WORKER_H_
