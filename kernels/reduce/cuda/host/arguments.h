#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_HOST_ARGUMENTS_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_HOST_ARGUMENTS_H_

#include "absl/status/status.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/plan/plan.h"

namespace treefold::cuda {

// Fails if the kernels cannot take the plan's axes, addresses or output types.
absl::Status CheckPlan(const ReducePlan& plan);

// For a plan that has passed. What it does not use is left unset.
Arguments ArgumentsOf(const ReducePlan& plan, const Launch& launch,
                      void* scratch);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_HOST_ARGUMENTS_H_
