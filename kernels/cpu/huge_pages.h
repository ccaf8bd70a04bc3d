#ifndef TREEFOLD_KERNELS_CPU_HUGE_PAGES_H_
#define TREEFOLD_KERNELS_CPU_HUGE_PAGES_H_

#include <span>

#include "kernels/plan/indexer.h"
#include "ops/dtype.h"

namespace treefold::cpu {

// Page faults can cost a large fresh output several times its arithmetic. Asks
// for huge pages under one that is operand number `operand` on these axes, if
// it is large and has no gaps. Nothing depends on the answer.
void AskForHugePages(void* data, DType dtype, std::span<const Axis> axes,
                     int operand);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_HUGE_PAGES_H_
