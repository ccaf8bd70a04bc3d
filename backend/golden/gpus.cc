#include "backend/golden/gpus.h"

#include <cuda_runtime_api.h>

#include "backend/golden/gpu.h"

namespace treefold::golden {

std::vector<std::string> GpuNames() {
  int driver_version = 0;
  CheckCuda(cudaDriverGetVersion(&driver_version));
  if (driver_version == 0) return {};
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaErrorNoDevice || error == cudaErrorStubLibrary) return {};
  CheckCuda(error);
  std::vector<std::string> names;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties;
    CheckCuda(cudaGetDeviceProperties(&properties, ordinal));
    names.emplace_back(properties.name);
  }
  return names;
}

std::unique_ptr<Device> OpenGpu(int ordinal) {
  return std::make_unique<Gpu>(ordinal);
}

}  // namespace treefold::golden
