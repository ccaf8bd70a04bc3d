#ifndef TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_OPERAND_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_OPERAND_H_

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/copier.h"
#include "kernels/reduce/cpu/driver/job.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/schedule/operand_types.h"

namespace treefold::cpu {

// A batch's part of a tensor that has a number for each element. Any strides
// and type become Lines: in place if they can, or else through a tile.
class Operand {
 public:
  Operand(const Job& job, int operand, Batch batch)
      : job_(job),
        operand_(operand),
        dtype_(StoredType(job.plan, operand)),
        rows_(batch.rows),
        row_stride_(job.batch_axis().strides[operand]),
        data_(job.RowAddress(operand, batch.first_row)) {}

  bool IsInPlace(Range range) const {
    return job_.schedule.has_lines[operand_] &&
           (IsUnbroken(range) || job_.schedule.runs.length != 0);
  }

  // Requires IsInPlace(range).
  Lines At(Range range) const {
    const Indexer reduced = job_.plan.reduced();
    const int64_t offset =
        range.first == 0 ? 0 : reduced.Offset(range.first, operand_);
    return {data_ + offset * Info(dtype_).bytes,
            job_.schedule.layout == kRows ? row_stride_
                                          : reduced.inner().strides[operand_]};
  }

  // Copies the range into a tile. If all lines are equal it copies one, and
  // returns a stride of 0.
  Lines Gather(Range range, std::byte* tile) const;
  // Likewise, but copies only one vector of each line if the lines are
  // constant.
  Coefficients GatherCoefficients(Range range, std::byte* tile) const;

  void Scatter(Range range, Lines tile) const;

 private:
  // Whether the range's elements are evenly spaced.
  bool IsUnbroken(Range range) const {
    if (job_.plan.reduced_rank == 1) return true;
    const int64_t run = UnbrokenLength(job_.plan, operand_);
    return range.first % run + range.length <= run;
  }
  bool IsConstantIn(Range range) const;
  Copier Reader() const;
  void MoveRange(const Copier& copier, int64_t rows, Range range, Lines tile,
                 bool to_tile) const;

  const Job& job_;
  int operand_;
  DType dtype_;
  int64_t rows_;
  int64_t row_stride_;
  std::byte* data_;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_OPERAND_H_
