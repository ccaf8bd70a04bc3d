#ifndef TREEFOLD_KERNELS_CPU_OPERAND_H_
#define TREEFOLD_KERNELS_CPU_OPERAND_H_

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/job.h"
#include "kernels/cpu/mover.h"
#include "kernels/cpu/routines.h"

namespace treefold::cpu {

// A batch's part of a tensor that has a number for each element. Any strides
// and type become Lines: in place if they can, or else through a tile.
class Operand {
 public:
  Operand(const Job& job, int operand, Batch batch);

  bool IsInPlace(Range range) const;
  Lines At(Range range) const;  // If it is in place.

  // Into a tile, of which it fills one line if all are alike.
  Lines Gather(Range range, std::byte* tile) const;
  // Likewise, and only a vector of each line if that is constant.
  Coefficients GatherCoefficients(Range range, std::byte* tile) const;

  void Scatter(Range range, Lines tile) const;

 private:
  // Whether the range's elements are evenly spaced.
  bool IsUnbroken(Range range) const;
  bool IsConstantIn(Range range) const;
  Mover Reader() const;
  void MoveRange(const Mover& mover, int64_t rows, Range range, Lines tile,
                 bool to_tile) const;

  const Job& job_;
  int operand_;
  DType dtype_;
  int64_t rows_;
  int64_t row_stride_;
  std::byte* data_;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_OPERAND_H_
