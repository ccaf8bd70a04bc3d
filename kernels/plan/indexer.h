#ifndef TREEFOLD_KERNELS_PLAN_INDEXER_H_
#define TREEFOLD_KERNELS_PLAN_INDEXER_H_

#include <cstdint>

#include "kernels/inline.h"
#include "ops/limits.h"

namespace treefold {

// Operands are numbered: the inputs, then the outputs.
inline constexpr int kInput = 0;  // The first.
inline constexpr int kFirstOutput = kMaxInputs;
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

  struct Location {
    int64_t offset;
    int64_t left;  // Elements from here to the end of the inner axis.
  };

  TREEFOLD_INLINE Location Locate(int64_t index, int operand) const {
    auto rest = static_cast<uint64_t>(index);  // Divides faster than signed.
    Location location = {.offset = 0, .left = inner().size - index};
    TREEFOLD_ROLLED
    for (int i = 0; i < rank - 1; ++i) {
      const auto size = static_cast<uint64_t>(axes[i].size);
      const auto position = static_cast<int64_t>(rest % size);
      if (i == 0) location.left = inner().size - position;
      location.offset += position * axes[i].strides[operand];
      rest /= size;
    }
    location.offset +=
        static_cast<int64_t>(rest) * axes[rank - 1].strides[operand];
    return location;
  }

  TREEFOLD_INLINE int64_t Offset(int64_t index, int operand) const {
    return Locate(index, operand).offset;
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_PLAN_INDEXER_H_
