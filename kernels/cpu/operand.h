#ifndef TREEFOLD_KERNELS_CPU_OPERAND_H_
#define TREEFOLD_KERNELS_CPU_OPERAND_H_

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/job.h"
#include "kernels/cpu/routines.h"

namespace treefold::cpu {

// A batch's part of the input, or of an output with a number for each element.
// Any strides become Lines: in place if they can, or else through a tile.
class Operand {
 public:
  Operand(const Job& job, int operand, Batch batch);

  bool IsInPlace(Range range) const;
  Lines At(Range range) const;  // If it is in place.

  void Gather(Range range, Lines tile) const { CopyRange(range, tile, true); }
  void Scatter(Range range, Lines tile) const { CopyRange(range, tile, false); }

 private:
  void CopyRange(Range range, Lines tile, bool to_tile) const;

  const Job& job_;
  int operand_;
  int bytes_;
  int64_t rows_;
  int64_t row_stride_;
  std::byte* data_;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_OPERAND_H_
