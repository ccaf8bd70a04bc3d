// What a kernel's shape depends on, for the kernels and for the host alike.

#ifndef TREEFOLD_KERNELS_CUDA_WORKLOAD_H_
#define TREEFOLD_KERNELS_CUDA_WORKLOAD_H_

#include <algorithm>

#include "kernels/cuda/launch.h"
#include "kernels/reducers/reducer.h"

namespace treefold::cuda {

// A reducer and its input type, as plain data.
struct Workload {
  int element_bytes;
  int state_bytes;  // The largest of any pass.
  int num_passes;
  bool writes_elements;
  bool rereads;  // Whether it is sure to need the elements more than once.

  constexpr int pack_length() const { return kPackBytes / element_bytes; }

  // The packs that a thread holds of a row. More spread the cost of shuffles
  // and barriers thinner, but 64 accumulators fit neither its registers nor, as
  // unrolled code, the instruction cache.
  constexpr int row_packs(Access access) const {
    const bool roomy =
        element_bytes == 4 || (element_bytes == 2 && !writes_elements);
    return access == Access::kLongRows && roomy ? 8 : 4;
  }

  // The most warps in a block of rows: fewer where a thread needs more
  // registers than the 64 that a full block leaves it.
  constexpr int max_warps(Access access) const {
    if (access == Access::kShortRows) return kRowBlockWarps;
    if (access == Access::kStridedRows) return 16;
    return element_bytes == 2 && !writes_elements ? 24 : kMaxBlockWarps;
  }

  // The packs' worth of a column that a thread has in flight, and the blocks
  // that a multiprocessor can hold without spilling them.
  constexpr int column_packs() const {
    return element_bytes == 2 && rereads ? 2 : 4;
  }
  constexpr int column_blocks() const {
    if (element_bytes == 4) return num_passes == 1 ? 4 : 3;
    return element_bytes == 8 && rereads ? 2 : 3;
  }
};

template <class R>
constexpr int LargestStateBytes() {
  int bytes = sizeof(typename R::State);
  if constexpr (HasPrior<R>)
    bytes = std::max(bytes, LargestStateBytes<typename R::Prior>());
  return bytes;
}

template <class R, class T>
inline constexpr Workload kWorkloadOf = {
    .element_bytes = sizeof(T),
    .state_bytes = LargestStateBytes<R>(),
    .num_passes = kNumPasses<R>,
    .writes_elements = WritesElements<R>,
    .rereads = WritesElements<R> || (HasPrior<R> && !IsConditional<R>)};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_WORKLOAD_H_
