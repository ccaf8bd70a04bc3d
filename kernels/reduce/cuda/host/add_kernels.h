#ifndef TREEFOLD_KERNELS_CUDA_ADD_KERNELS_H_
#define TREEFOLD_KERNELS_CUDA_ADD_KERNELS_H_

#include <span>
#include <string_view>

#include "kernels/cuda/variant.h"
#include "kernels/kernel.h"

namespace treefold::cuda {

// Adds a kernel for each general variant of a reducer. Each hands the plans
// that need no conversion to the packed variants, if there are any for their
// type.
void AddKernels(std::string_view reducer, std::span<const Variant> variants,
                KernelList& kernels);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_ADD_KERNELS_H_
