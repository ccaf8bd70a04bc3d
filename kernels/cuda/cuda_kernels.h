#ifndef TREEFOLD_KERNELS_CUDA_CUDA_KERNELS_H_
#define TREEFOLD_KERNELS_CUDA_CUDA_KERNELS_H_

#include "absl/status/status.h"
#include "kernels/kernel.h"

namespace treefold {

// Every function on CUDA; empty in a CPU-only build. Touches no driver.
KernelList CudaKernels();

// Whether they can run on this device. If not, an Unavailable error that names
// the cause and the cure. Creates no context, and is quick after a success.
absl::Status CheckCudaDevice(int device);

// The device that a cudaStream_t runs on, which for a default stream is the
// thread's current one. 0 if there is none.
int CudaDeviceOf(void* stream);

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_CUDA_CUDA_KERNELS_H_
