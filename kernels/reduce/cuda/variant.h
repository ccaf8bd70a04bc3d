#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_VARIANT_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_VARIANT_H_

#include <span>

#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/workload.h"
#include "kernels/reduce/shard/pass_traits.h"
#include "ops/dtype.h"

namespace treefold::cuda {

const void* Erased(auto* kernel) {
  return reinterpret_cast<const void*>(kernel);
}

// The __global__ functions of one reducer: the tuned ones for one input type,
// or the general ones for one accumulator.
struct Variant {
  DType dtype;  // That type.
  DType accumulator;
  bool ignores_order;
  Workload workload;
  const void* by_access[kNumAccesses];  // Null where ChooseLaunch never asks.
  const void* merge;
  const void* merge_shards;
  const void* lead_pieces;  // Null unless the reducer follows a lead.
  const void* pick_labels;  // These two are null for integers.
  const void* merge_labels;
  std::span<const PassTraits> passes;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_VARIANT_H_
