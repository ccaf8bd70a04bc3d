#ifndef TREEFOLD_KERNELS_MAP_CUDA_LAUNCH_CHOICE_H_
#define TREEFOLD_KERNELS_MAP_CUDA_LAUNCH_CHOICE_H_

#include <cstdint>

#include "kernels/map/cuda/arguments.h"
#include "kernels/map/plan.h"

namespace treefold::cuda {

// How many of the plan's first elements the packed kernel takes. The general
// one takes the rest.
int64_t PackedElements(const MapPlan& plan);

// For all the elements. Reads the numbers that lie on the host.
MapArguments MapArgumentsOf(const MapPlan& plan);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_MAP_CUDA_LAUNCH_CHOICE_H_
