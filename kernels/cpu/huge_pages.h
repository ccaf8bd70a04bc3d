#ifndef TREEFOLD_KERNELS_CPU_HUGE_PAGES_H_
#define TREEFOLD_KERNELS_CPU_HUGE_PAGES_H_

#include <span>

#include "kernels/plan/indexer.h"
#include "ops/dtype.h"

namespace treefold::cpu {

// Asks for huge pages under an output that is large and has no gaps, because
// its page faults can cost several times the arithmetic. `operand` is its
// number in `axes`. This is only advice, so failure is ignored.
void AskForHugePages(void* data, DType dtype, std::span<const Axis> axes,
                     int operand);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_HUGE_PAGES_H_
