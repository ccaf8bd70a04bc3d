#ifndef TREEFOLD_KERNELS_CUDA_LAUNCH_CHOICE_H_
#define TREEFOLD_KERNELS_CUDA_LAUNCH_CHOICE_H_

#include <cstdint>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/workload.h"
#include "kernels/plan/plan.h"

namespace treefold::cuda {

struct DeviceLimits {
  int multiprocessors;
  int cluster_blocks;  // The most in a cluster; 1 without clusters.

  // Whether the kernels that it runs have what hopper.h offers.
  bool is_hopper() const { return cluster_blocks > 1; }
};

// Every choice gives the same bits; this one aims at the least time.
Launch ChooseLaunch(const Plan& plan, const Workload& workload,
                    const DeviceLimits& limits);

// The same, among those that can run one stage alone.
Launch ChooseStagedLaunch(const Plan& plan, const Workload& workload,
                          const DeviceLimits& limits);

// Of the merge kernel, with a thread for each row and no chunks.
Launch ChooseRowsAlone(const Plan& plan);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_LAUNCH_CHOICE_H_
