#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_HOST_ADD_KERNELS_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_HOST_ADD_KERNELS_H_

#include <span>
#include <string_view>

#include "kernels/kernel.h"
#include "kernels/reduce/cuda/variant.h"

namespace treefold::cuda {

// Adds a kernel for each general variant of a reducer. Each hands the plans
// that need no conversion to the tuned variants, if there are any for their
// type.
void AddReduceKernels(std::string_view reducer,
                      std::span<const Variant> variants, KernelList& kernels);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_HOST_ADD_KERNELS_H_
