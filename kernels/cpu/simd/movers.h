#ifndef TREEFOLD_KERNELS_CPU_SIMD_MOVERS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_MOVERS_H_

#include "kernels/cpu/lines.h"

namespace treefold::cpu::TREEFOLD_TARGET {

extern const Movers kMovers;

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_MOVERS_H_
