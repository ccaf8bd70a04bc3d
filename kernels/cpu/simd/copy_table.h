#ifndef TREEFOLD_KERNELS_CPU_SIMD_COPY_TABLE_H_
#define TREEFOLD_KERNELS_CPU_SIMD_COPY_TABLE_H_

#include "kernels/cpu/lines.h"

namespace treefold::cpu::TREEFOLD_TARGET {

extern const CopyTable kCopyTable;

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_COPY_TABLE_H_
