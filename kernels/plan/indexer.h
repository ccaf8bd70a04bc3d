#ifndef TREEFOLD_KERNELS_PLAN_INDEXER_H_
#define TREEFOLD_KERNELS_PLAN_INDEXER_H_

#include <cstdint>

#include "kernels/inline.h"
#include "ops/limits.h"

namespace treefold {

// Operands are numbered: the input, then the outputs.
inline constexpr int kInput = 0;
inline constexpr int kFirstOutput = 1;
inline constexpr int kMaxOperands = kFirstOutput + kMaxOutputs;

struct Axis {
  int64_t size;
  int64_t strides[kMaxOperands];  // In elements.
};

// Maps a row-major index over some axes to each operand's offset.
struct Indexer {
  const Axis* axes;  // Innermost first.
  int rank;          // At least 1.

  TREEFOLD_INLINE const Axis& inner() const { return axes[0]; }

  TREEFOLD_INLINE int64_t Offset(int64_t index, int operand) const {
    auto rest = static_cast<uint64_t>(index);  // Divides faster than signed.
    int64_t offset = 0;
    const Axis* axis = axes;
    TREEFOLD_ROLLED
    for (; axis != axes + rank - 1; ++axis) {
      const auto size = static_cast<uint64_t>(axis->size);
      offset += static_cast<int64_t>(rest % size) * axis->strides[operand];
      rest /= size;
    }
    return offset + static_cast<int64_t>(rest) * axis->strides[operand];
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_PLAN_INDEXER_H_
