// They bring the element that a label picks to every shard, with a thread for
// each row. StateLayout says how.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_LABEL_KERNELS_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_LABEL_KERNELS_H_

#include <cstdint>

#include "kernels/cuda/grid.h"
#include "kernels/reduce/cuda/device/row.h"
#include "kernels/reduce/cuda/launch.h"

namespace treefold::cuda {

// From the input to scratch.
template <class V>
__global__ void PickLabelsKernel(const Arguments __grid_constant__ arguments) {
  const int64_t row = ThreadInGrid<kStripThreads>();
  if (row >= arguments.plan.num_rows) return;
  reinterpret_cast<V*>(arguments.scratch)[row] =
      Row<V>(arguments, row, /*writes=*/false).label().element;
}

// From all that were gathered to label_elements.
template <class Bits>
__global__ void MergeLabelsKernel(const Arguments __grid_constant__ arguments) {
  const int64_t row = ThreadInGrid<kStripThreads>();
  if (row >= arguments.plan.num_rows) return;
  const Gathered& gathered = arguments.gathered;
  Bits bits = 0;
  for (int64_t i = 0; i < gathered.num_shards; ++i) {
    bits |= reinterpret_cast<const Bits*>(gathered.partials +
                                          i * gathered.partial_bytes)[row];
  }
  reinterpret_cast<Bits*>(arguments.label_elements)[row] = bits;
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_LABEL_KERNELS_H_
