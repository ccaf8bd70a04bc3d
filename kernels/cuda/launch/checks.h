// What CUDA kernels of every kind ask of a plan, beyond what the CPU does.

#ifndef TREEFOLD_KERNELS_CUDA_LAUNCH_CHECKS_H_
#define TREEFOLD_KERNELS_CUDA_LAUNCH_CHECKS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "kernels/cuda/hardware.h"
#include "ops/dtype.h"
#include "ops/message.h"

namespace treefold::cuda {

inline absl::Status CheckAlignment(const void* data, DType dtype) {
  const int bytes = Info(dtype).bytes;
  if (reinterpret_cast<uintptr_t>(data) % bytes == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(Message(
      "CUDA data at %p is not aligned to its %d-byte elements", data, bytes));
}

inline absl::Status CheckRank(int rank) {
  if (rank <= kMaxAxes) return absl::OkStatus();
  return absl::UnimplementedError(
      Message("CUDA takes at most %d axes once neighbours are merged, not %d",
              kMaxAxes, rank));
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_LAUNCH_CHECKS_H_
