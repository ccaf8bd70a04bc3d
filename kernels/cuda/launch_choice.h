#ifndef TREEFOLD_KERNELS_CUDA_LAUNCH_CHOICE_H_
#define TREEFOLD_KERNELS_CUDA_LAUNCH_CHOICE_H_

#include <cstdint>

#include "kernels/cuda/launch.h"
#include "kernels/plan/plan.h"

namespace treefold::cuda {

struct DeviceLimits {
  int multiprocessors;
  int cluster_blocks;  // The most in a cluster; 1 without clusters.
};

// What the choice needs to know of a reducer and its input type.
struct Workload {
  int element_bytes;
  int state_bytes;  // The largest of any pass.
  int num_passes;
  // Whether later passes or the output are sure to need the elements again.
  bool rereads;
};

// Every choice gives the same bits; this one aims at the least time.
Launch ChooseLaunch(const Plan& plan, const Workload& workload,
                    const DeviceLimits& limits);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_LAUNCH_CHOICE_H_
