#ifndef TREEFOLD_KERNELS_CPU_CPU_KERNELS_H_
#define TREEFOLD_KERNELS_CPU_CPU_KERNELS_H_

#include "kernels/kernel.h"

namespace treefold {

// Every function on the CPU. Each call runs on the target that is then in use.
KernelList CpuKernels();

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_CPU_CPU_KERNELS_H_
