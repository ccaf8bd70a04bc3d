// How elements are handed to vector code, and what copies and converts them.

#ifndef TREEFOLD_KERNELS_CPU_LINES_H_
#define TREEFOLD_KERNELS_CPU_LINES_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/math/elements.h"

namespace treefold::cpu {

// The widest vector of any target, which is also a cache line, and the most
// accumulators that it holds.
inline constexpr int kVectorBytes = 64;
inline constexpr int kMaxLanes = 16;

// A dense matrix with a side up to this long has a transposing routine of its
// own.
inline constexpr int kMaxInterleaved = 15;
// Other matrices are transposed in squares, with a side of at least this.
inline constexpr int kLeastSquare = 4;

// Equally spaced lines. A line is elements that are contiguous in memory.
struct Lines {
  std::byte* data;  // Needs no alignment.
  int64_t stride;   // From one line to the next, in elements.
};

// A matrix with any strides, in elements.
struct Matrix {
  std::byte* data;
  int64_t outer_stride;
  int64_t inner_stride;
};

using CopyRoutine = void (*)(Matrix from, Matrix to, int64_t outer_size,
                             int64_t inner_size);

// Converts `count` lines of `length` elements.
using ConvertRoutine = void (*)(Lines from, Lines to, int64_t count,
                                int64_t length);

// One target's routines for copying and converting elements.
struct CopyTable {
  std::array<CopyRoutine, 4> copies;  // For elements of 1, 2, 4 and 8 bytes.
  // Indexed by the DTypes from and to. Null where the conversion takes two
  // steps, through float32.
  std::array<std::array<ConvertRoutine, kNumElementTypes>, kNumElementTypes>
      conversions;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_LINES_H_
