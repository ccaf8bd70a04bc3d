#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_HOST_LAUNCH_CHOICE_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_HOST_LAUNCH_CHOICE_H_

#include <cstdint>

#include "kernels/cuda/launch/limits.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/workload.h"
#include "kernels/reduce/plan/plan.h"

namespace treefold::cuda {

// Every choice gives the same bits; this one aims at the least time.
Launch ChooseLaunch(const ReducePlan& plan, const Workload& workload,
                    const DeviceLimits& limits);

// The same, among those that can run one stage alone.
Launch ChooseStagedLaunch(const ReducePlan& plan, const Workload& workload,
                          const DeviceLimits& limits);

// Of the merge kernel, with a thread for each row and no chunks.
Launch ChooseRowsAlone(const ReducePlan& plan);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_HOST_LAUNCH_CHOICE_H_
