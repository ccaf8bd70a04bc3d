#ifndef TREEFOLD_KERNELS_CUDA_CUDA_KERNELS_H_
#define TREEFOLD_KERNELS_CUDA_CUDA_KERNELS_H_

#include "kernels/kernel.h"

namespace treefold {

// Every reducer on CUDA; empty in a CPU-only build. Touches no driver.
KernelList CudaKernels();

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_CUDA_CUDA_KERNELS_H_
