// The few functions of NVIDIA's driver that treefold calls itself. The CUDA
// runtime cannot stand in for them: it does not start on an old driver, and it
// creates a context wherever it finds none.

#ifndef TREEFOLD_KERNELS_CUDA_LAUNCH_DRIVER_H_
#define TREEFOLD_KERNELS_CUDA_LAUNCH_DRIVER_H_

namespace treefold::cuda {

// Each returns a CUresult, which is 0 for success.
struct Driver {
  // Values of CUdevice_attribute.
  static constexpr int kComputeCapabilityMajor = 75;
  static constexpr int kComputeCapabilityMinor = 76;

  int (*get_version)(int* version);
  int (*get_error_string)(int error, const char** text);
  int (*initialize)(unsigned flags);
  int (*get_device)(int* device, int ordinal);
  int (*get_attribute)(int* value, int attribute, int device);
  int (*get_current_context)(void** context);
  int (*set_current_context)(void* context);
  int (*get_current_device)(int* device);
  int (*get_stream_context)(void* stream, void** context);
};

// Null if no driver is installed. Loads it once, and does not initialize it.
const Driver* LoadDriver();

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_LAUNCH_DRIVER_H_
