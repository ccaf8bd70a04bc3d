// What a CPU-only build links in place of the CUDA kernels.

#include "kernels/cuda/cuda_kernels.h"

namespace treefold {

KernelList CudaKernels() { return {}; }

absl::Status CheckCudaDevice(int /*device*/) {
  return absl::UnavailableError(
      "this build of treefold has no CUDA kernels; install it again with "
      "TREEFOLD_CUDA=1");
}

int CudaDeviceOf(void* /*stream*/) { return 0; }

}  // namespace treefold
