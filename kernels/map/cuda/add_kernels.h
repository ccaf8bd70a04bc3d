// Hands the registry the kernels of some maps. kernels.bzl writes the calls.

#ifndef TREEFOLD_KERNELS_MAP_CUDA_ADD_KERNELS_H_
#define TREEFOLD_KERNELS_MAP_CUDA_ADD_KERNELS_H_

#include <span>

#include "kernels/kernel.h"
#include "kernels/map/cuda/arguments.h"

namespace treefold::cuda {

void AddMapKernels(std::span<const MapKernels> functions, KernelList& list);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_MAP_CUDA_ADD_KERNELS_H_
