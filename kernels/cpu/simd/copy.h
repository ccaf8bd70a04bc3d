#ifndef TREEFOLD_KERNELS_CPU_SIMD_COPY_H_
#define TREEFOLD_KERNELS_CPU_SIMD_COPY_H_

#include <cstdint>

#include "kernels/cpu/lines.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// A CopyRoutine for elements of the unsigned type U.
template <class U>
void Copy(Matrix from, Matrix to, int64_t outer_size, int64_t inner_size);

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_COPY_H_
