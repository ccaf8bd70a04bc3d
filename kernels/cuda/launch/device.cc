#include "kernels/cuda/launch/device.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "kernels/cuda/cuda_kernels.h"
#include "kernels/cuda/launch/compatibility.h"
#include "kernels/cuda/launch/driver.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold::cuda {
namespace {

constexpr int kPortableClusterBlocks = 8;

absl::Status Check(cudaError_t error, std::string_view what) {
  if (error == cudaSuccess) [[likely]] {
    return absl::OkStatus();
  }
  return absl::UnavailableError(
      Message("%s: %s", what, cudaGetErrorString(error)));
}

using Attributes = std::array<cudaLaunchAttribute, 3>;

// `attributes` must outlive the result.
cudaLaunchConfig_t ConfigOf(const Grid& grid, Attributes& attributes) {
  unsigned count = 0;
  if (grid.cluster_blocks > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {
        static_cast<unsigned>(grid.cluster_blocks), 1, 1};
    // By default its blocks are spread, which was up to 6% slower on an H100.
    attributes[count].id = cudaLaunchAttributeClusterSchedulingPolicyPreference;
    attributes[count++].val.clusterSchedulingPolicyPreference =
        cudaClusterSchedulingPolicyLoadBalancing;
  }
  if (grid.early) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  return {.gridDim = dim3(static_cast<unsigned>(grid.blocks)),
          .blockDim = dim3(grid.block_threads),
          .dynamicSmemBytes = static_cast<size_t>(grid.shared_bytes),
          .attrs = attributes.data(),
          .numAttrs = count};
}

absl::Status AllowLargeClusters(const void* kernel) {
  return Check(cudaFuncSetAttribute(
                   kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
               "a CUDA kernel cannot have large clusters");
}

absl::Status QueryLimits(int device, const void* kernel, int threads,
                         DeviceLimits& limits) {
  constexpr std::string_view kWhat = "treefold cannot use this CUDA device";
  TREEFOLD_RETURN_IF_ERROR(
      Check(cudaDeviceGetAttribute(&limits.multiprocessors,
                                   cudaDevAttrMultiProcessorCount, device),
            kWhat));
  cudaFuncAttributes code;
  TREEFOLD_RETURN_IF_ERROR(Check(cudaFuncGetAttributes(&code, kernel), kWhat));
  limits.cluster_blocks = 1;
  if (code.ptxVersion < 90) return absl::OkStatus();

  TREEFOLD_RETURN_IF_ERROR(AllowLargeClusters(kernel));
  // A partition of a GPU may hold less than the portable size.
  Attributes attributes;
  const cudaLaunchConfig_t config =
      ConfigOf({kMaxClusterBlocks, threads, 1}, attributes);
  TREEFOLD_RETURN_IF_ERROR(Check(cudaOccupancyMaxPotentialClusterSize(
                                     &limits.cluster_blocks, kernel, &config),
                                 kWhat));
  limits.cluster_blocks =
      std::clamp(limits.cluster_blocks, 1, kMaxClusterBlocks);
  return absl::OkStatus();
}

}  // namespace

absl::Status OnDevice(int device, absl::FunctionRef<absl::Status()> action) {
  constexpr std::string_view kWhat = "cannot switch to this CUDA device";
  const Driver& driver = *LoadDriver();
  void* previous = nullptr;
  driver.get_current_context(&previous);
  if (previous != nullptr) {
    int current;
    TREEFOLD_RETURN_IF_ERROR(Check(cudaGetDevice(&current), kWhat));
    if (current == device) return action();
  }
  TREEFOLD_RETURN_IF_ERROR(Check(cudaSetDevice(device), kWhat));
  absl::Status status = action();
  // A thread with no context counts as being on device 0, and cudaSetDevice
  // would create one there.
  driver.set_current_context(previous);
  return status;
}

absl::StatusOr<DeviceLimits> KernelLimits::On(int device) const {
  Known limits = known_[device].load(std::memory_order_relaxed);
  if (limits.multiprocessors == 0) {
    TREEFOLD_RETURN_IF_ERROR(OnDevice(device, [&] {
      return QueryLimits(device, kernel_, threads_, limits);
    }));
    known_[device].store(limits, std::memory_order_relaxed);
  }
  return limits;
}

absl::Status Enqueue(const void* kernel, const Grid& grid, void* arguments,
                     void* stream) {
  if (grid.cluster_blocks > kPortableClusterBlocks) {
    TREEFOLD_RETURN_IF_ERROR(AllowLargeClusters(kernel));
  }
  Attributes attributes;
  cudaLaunchConfig_t config = ConfigOf(grid, attributes);
  config.stream = static_cast<cudaStream_t>(stream);
  return Check(cudaLaunchKernelExC(&config, kernel, &arguments),
               "a CUDA launch failed");
}

}  // namespace treefold::cuda

namespace treefold {

absl::Status CheckCudaDevice(int device) {
  static constexpr std::array kArchitectures = {TREEFOLD_CUDA_ARCHS};
  static std::array<std::atomic<bool>, cuda::kMaxDevices> passed;
  if (device < 0 || device >= cuda::kMaxDevices) {
    return absl::UnavailableError(Message("CUDA device %d is outside [0, %d)",
                                          device, cuda::kMaxDevices));
  }
  if (!passed[device]) [[unlikely]] {
    TREEFOLD_RETURN_IF_ERROR(cuda::CheckCompatibility(
        {CUDART_VERSION, kArchitectures}, cuda::LoadDriver(), device));
    passed[device] = true;
  }
  return absl::OkStatus();
}

int CudaDeviceOf(void* stream) {
  const cuda::Driver* const driver = cuda::LoadDriver();
  void* context = nullptr;
  if (driver == nullptr || driver->get_stream_context(stream, &context) != 0) {
    return 0;
  }
  void* previous = nullptr;
  int device = 0;
  driver->get_current_context(&previous);
  driver->set_current_context(context);
  driver->get_current_device(&device);
  driver->set_current_context(previous);
  return device;
}

}  // namespace treefold
