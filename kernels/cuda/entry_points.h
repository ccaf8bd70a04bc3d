#ifndef TREEFOLD_KERNELS_CUDA_ENTRY_POINTS_H_
#define TREEFOLD_KERNELS_CUDA_ENTRY_POINTS_H_

#include "kernels/cuda/launch.h"

namespace treefold::cuda {

// The __global__ functions of one reducer and input type.
struct EntryPoints {
  const void* by_access[kNumAccesses];
  const void* merge;
};

// Defined by instantiate.h, in one generated source for each reducer.
template <template <class> class Reducer, class T>
EntryPoints EntryPointsOf();

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_ENTRY_POINTS_H_
