#ifndef TREEFOLD_KERNELS_CPU_HUGE_PAGES_H_
#define TREEFOLD_KERNELS_CPU_HUGE_PAGES_H_

#include "kernels/plan/plan.h"

namespace treefold::cpu {

// Page faults can cost a large fresh output several times its arithmetic. Asks
// for huge pages under the plan's first output, which has a number for each
// element, if it is large and has no gaps. Nothing depends on the answer.
void AskForHugePages(const Plan& plan);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_HUGE_PAGES_H_
