#ifndef TREEFOLD_KERNELS_CUDA_LAUNCH_LIMITS_H_
#define TREEFOLD_KERNELS_CUDA_LAUNCH_LIMITS_H_

namespace treefold::cuda {

struct DeviceLimits {
  int multiprocessors;
  int cluster_blocks;  // The most in a cluster; 1 without clusters.

  // Whether the kernels that it runs are compiled for sm_90 or later.
  bool is_hopper() const { return cluster_blocks > 1; }
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_LAUNCH_LIMITS_H_
