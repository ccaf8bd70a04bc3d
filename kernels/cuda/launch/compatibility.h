// Whether a driver and a GPU can run the kernels of a build.

#ifndef TREEFOLD_KERNELS_CUDA_LAUNCH_COMPATIBILITY_H_
#define TREEFOLD_KERNELS_CUDA_LAUNCH_COMPATIBILITY_H_

#include <span>

#include "absl/status/status.h"
#include "kernels/cuda/launch/driver.h"

namespace treefold::cuda {

struct Build {
  int toolkit;                         // As CUDA numbers it: 12080 is 12.8.
  std::span<const int> architectures;  // Not empty. 80 is sm_80.
};

// If not, an Unavailable error that names the cause and the cure. `driver` is
// null if there is none. Creates no context.
absl::Status CheckCompatibility(const Build& build, const Driver* driver,
                                int ordinal);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_LAUNCH_COMPATIBILITY_H_
