// The emulated devices and their launches, for one host thread at a time.

#include <array>
#include <cstdlib>
#include <set>
#include <string>

#include "cuda_runtime_api.h"
#include "kernels/cuda/launch/driver.h"
#include "tests/cuda/emulator/scheduler.h"

namespace {

struct Gpu {
  int architecture;
  int multiprocessors;
};

// The second is so small that modest inputs get the launches of large ones.
constexpr Gpu kH100 = {.architecture = 90, .multiprocessors = 132};
constexpr Gpu kSmallAmpere = {.architecture = 80, .multiprocessors = 1};

Gpu TheGpu() {
  return std::getenv("EMULATE_SMALL_GPU") != nullptr ? kSmallAmpere : kH100;
}

constexpr int kNumDevices = 2;
// Each device's primary context is its place in this array. So is a stream.
std::array<bool, kNumDevices> has_context;
bool* current_context = nullptr;
std::string last_fault;

constexpr unsigned kPortableCluster = 8;
constexpr unsigned kLargeCluster = 16;
std::set<const void*> with_large_clusters;

bool IsValid(const treefold::emulator::Grid& grid, const void* kernel) {
  const unsigned largest_cluster = TheGpu().architecture < 90 ? 1
                                   : with_large_clusters.contains(kernel)
                                       ? kLargeCluster
                                       : kPortableCluster;
  return grid.blocks > 0 && grid.block_threads > 0 &&
         grid.block_threads <= 1024 && grid.block_threads % 32 == 0 &&
         grid.cluster_blocks <= largest_cluster &&
         grid.blocks % grid.cluster_blocks == 0 &&
         grid.shared_bytes < treefold::emulator::kMaxSharedBytes / 2;
}

}  // namespace

bool treefold::emulator::HasContext(int device) { return has_context[device]; }

const treefold::cuda::Driver* treefold::cuda::LoadDriver() {
  static constexpr Driver kDriver = {
      .get_version = [](int* version) -> int {
        *version = CUDART_VERSION;
        return cudaSuccess;
      },
      .get_error_string = [](int error, const char** text) -> int {
        *text = cudaGetErrorString(static_cast<cudaError_t>(error));
        return cudaSuccess;
      },
      .initialize = [](unsigned /*flags*/) -> int { return cudaSuccess; },
      .get_device = [](int* device, int ordinal) -> int {
        *device = ordinal;
        return ordinal < kNumDevices ? cudaSuccess : cudaErrorInvalidDevice;
      },
      .get_attribute = [](int* value, int attribute, int /*device*/) -> int {
        const auto [major, minor] = std::div(TheGpu().architecture, 10);
        *value = attribute == Driver::kComputeCapabilityMajor ? major : minor;
        return cudaSuccess;
      },
      .get_current_context = [](void** context) -> int {
        *context = current_context;
        return cudaSuccess;
      },
      .set_current_context = [](void* context) -> int {
        current_context = static_cast<bool*>(context);
        return cudaSuccess;
      },
      .get_current_device = [](int* device) -> int {
        return cudaGetDevice(device);
      },
      .get_stream_context = [](void* stream, void** context) -> int {
        *context = stream == nullptr ? current_context : stream;
        return cudaSuccess;
      }};
  return &kDriver;
}

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorInvalidConfiguration:
      return "invalid configuration argument";
    case cudaErrorInvalidDevice:
      return "invalid device ordinal";
    case cudaErrorInvalidResourceHandle:
      return "invalid resource handle";
    default:
      return last_fault.c_str();
  }
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_context == nullptr
                ? 0
                : static_cast<int>(current_context - has_context.data());
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= kNumDevices) return cudaErrorInvalidDevice;
  current_context = &has_context[device];
  *current_context = true;
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  if (current_context != nullptr) *current_context = false;
  current_context = nullptr;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*attribute*/,
                                   int /*device*/) {
  *value = TheGpu().multiprocessors;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes,
                                  const void* /*kernel*/) {
  attributes->ptxVersion = TheGpu().architecture;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* kernel,
                                 cudaFuncAttribute /*attribute*/,
                                 int /*value*/) {
  with_large_clusters.insert(kernel);
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(
    int* blocks, const void* /*kernel*/, const cudaLaunchConfig_t* /*config*/) {
  *blocks = kLargeCluster;
  return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  *stream = reinterpret_cast<cudaStream_t>(current_context);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config,
                                const void* kernel, void** parameters) {
  const treefold::emulator::Grid grid = {
      .blocks = config->gridDim.x,
      .block_threads = config->blockDim.x,
      .cluster_blocks =
          config->numAttrs > 0 &&
                  config->attrs->id == cudaLaunchAttributeClusterDimension
              ? config->attrs->val.clusterDim.x
              : 1,
      .shared_bytes = config->dynamicSmemBytes};
  if (config->stream != nullptr &&
      static_cast<void*>(config->stream) != current_context) {
    return cudaErrorInvalidResourceHandle;
  }
  if (!IsValid(grid, kernel)) return cudaErrorInvalidConfiguration;
  last_fault = treefold::emulator::RunGrid(
      grid, reinterpret_cast<void (*)(const void*)>(const_cast<void*>(kernel)),
      parameters[0]);
  return last_fault.empty() ? cudaSuccess : cudaErrorLaunchFailure;
}
