#ifndef TREEFOLD_KERNELS_CPU_BATCH_WORKER_H_
#define TREEFOLD_KERNELS_CPU_BATCH_WORKER_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/cpu/job.h"
#include "kernels/cpu/routines.h"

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

  // `range` must be a subtree.
  void Fold(const Pass& pass, const void* reducers, Range range);

  void Map(const void* reducers, const void* maps, Range range);

 private:
  // Fills in the block's data and coefficients. Later blocks go on to `end`.
  void Read(Reads reads, Block& block, int64_t end);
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
  std::array<Held, kMaxDataInputs + kMaxCoefficients> held_;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_BATCH_WORKER_H_
