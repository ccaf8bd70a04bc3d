#ifndef TREEFOLD_KERNELS_CUDA_VARIANT_H_
#define TREEFOLD_KERNELS_CUDA_VARIANT_H_

#include <span>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/workload.h"
#include "kernels/shard/pass_traits.h"
#include "ops/dtype.h"

namespace treefold::cuda {

const void* Erased(auto* kernel) {
  return reinterpret_cast<const void*>(kernel);
}

// The __global__ functions of one reducer: the packed ones for one input type,
// or the general ones for one accumulator.
struct Variant {
  DType dtype;  // That type.
  DType lanes;
  bool ignores_order;
  Workload workload;
  const void* by_access[kNumAccesses];  // Null where ChooseLaunch never asks.
  const void* merge;
  const void* merge_shards;
  const void* lead_pieces;  // Null unless the reducer follows a lead.
  std::span<const PassTraits> passes;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_VARIANT_H_
