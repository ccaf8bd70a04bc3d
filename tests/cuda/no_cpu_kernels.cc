// The emulated tests run nothing on the CPU, so need not wait for its kernels.

#include "kernels/cpu/cpu_kernels.h"

namespace treefold {

KernelList CpuKernels() { return {}; }

}  // namespace treefold
