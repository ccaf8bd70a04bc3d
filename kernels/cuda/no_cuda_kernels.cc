#include "kernels/cuda/cuda_kernels.h"

namespace treefold {

KernelList CudaKernels() { return {}; }

}  // namespace treefold
