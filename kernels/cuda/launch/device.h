// The host's dealings with the CUDA runtime.

#ifndef TREEFOLD_KERNELS_CUDA_LAUNCH_DEVICE_H_
#define TREEFOLD_KERNELS_CUDA_LAUNCH_DEVICE_H_

#include <array>
#include <atomic>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/cuda/hardware.h"
#include "kernels/cuda/launch/limits.h"

namespace treefold::cuda {

inline constexpr int kMaxDevices = 128;

// Runs `action` with `device` current on this thread, and then restores the
// context that was, or none. Here and below, `device` passed CheckCudaDevice.
absl::Status OnDevice(int device, absl::FunctionRef<absl::Status()> action);

// What the devices allow one kernel, whose blocks have up to `threads`.
// Asks the driver once for each device.
class KernelLimits {
 public:
  KernelLimits(const void* kernel, int threads)
      : kernel_(kernel), threads_(threads) {}

  absl::StatusOr<DeviceLimits> On(int device) const;

 private:
  struct alignas(8) Known : DeviceLimits {};

  const void* kernel_;
  int threads_;
  mutable std::array<std::atomic<Known>, kMaxDevices> known_;
};

struct Grid {
  int64_t blocks;
  int block_threads;
  int cluster_blocks;
  int shared_bytes;
  bool early;  // May start before the launch ahead of it ends; needs sm_90.
};

// On the current device. `arguments` points to the kernel's one parameter.
absl::Status Enqueue(const void* kernel, const Grid& grid, void* arguments,
                     void* stream);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_LAUNCH_DEVICE_H_
