// What the generated source of each reducer includes.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_INSTANTIATE_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_INSTANTIATE_H_

#include <span>
#include <type_traits>

#include "kernels/math/elements.h"
#include "kernels/reduce/cuda/device/column_kernel.h"
#include "kernels/reduce/cuda/device/label_kernels.h"
#include "kernels/reduce/cuda/device/lead_pieces_kernel.h"
#include "kernels/reduce/cuda/device/merge_kernel.h"
#include "kernels/reduce/cuda/device/row_kernel.h"
#include "kernels/reduce/cuda/device/shard_kernel.h"
#include "kernels/reduce/cuda/variant.h"

namespace treefold::cuda {

template <class R, class T, Access kAccess>
const void* RowKernelIfAny() {
  if constexpr (kIsGeneral<T> && kAccess != Access::kStridedRows) {
    return nullptr;
  } else {
    return Erased(&RowKernel<R, T, kAccess>);
  }
}

template <class R>
const void* LeadPiecesKernelIfAny() {
  if constexpr (FollowsLead<R>) {
    return Erased(&LeadPiecesKernel<R>);
  } else {
    return nullptr;
  }
}

// T is the element type, or General.
template <class R, class T>
Variant VariantOf() {
  using V = NumberOf<R>;
  static_assert(kIsGeneral<T> || kAllReads<R>.size() == 1,
                "The tuned kernels read one input.");
  Variant variant = {.dtype = kDTypeOf<std::conditional_t<kIsGeneral<T>, V, T>>,
                     .accumulator = kDTypeOf<V>,
                     .ignores_order = kIgnoresOrder<R>,
                     .workload = kWorkloadOf<R, T>,
                     .by_access = {RowKernelIfAny<R, T, Access::kLongRows>(),
                                   RowKernelIfAny<R, T, Access::kShortRows>(),
                                   RowKernelIfAny<R, T, Access::kStridedRows>(),
                                   Erased(&ColumnKernel<R, T>)},
                     .merge = Erased(&MergeKernel<R>),
                     .merge_shards = Erased(&MergeShardsKernel<R>),
                     .lead_pieces = LeadPiecesKernelIfAny<R>(),
                     .passes = kPassTraitsOf<R>};
  if constexpr (kIsFloat<V>) {
    variant.pick_labels = Erased(&PickLabelsKernel<V>);
    variant.merge_labels = Erased(&MergeLabelsKernel<BitsOf<V>>);
  }
  return variant;
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_INSTANTIATE_H_
