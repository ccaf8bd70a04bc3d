#ifndef TREEFOLD_KERNELS_CUDA_LABEL_KERNELS_H_
#define TREEFOLD_KERNELS_CUDA_LABEL_KERNELS_H_

#include "ops/dtype.h"

namespace treefold::cuda {

// They bring the element that a label picks to every shard, with a thread for
// each row. StateLayout says how.
struct LabelKernels {
  const void* pick;   // From the input to scratch.
  const void* merge;  // From all that were gathered to label_elements.
};

// For lanes of float32 or float64.
LabelKernels LabelKernelsFor(DType lanes);

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_LABEL_KERNELS_H_
