// How the passes of a reducer divide a block's shared memory.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_SHARED_SLOTS_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_SHARED_SLOTS_H_

#include <cstddef>

#include "kernels/cuda/block.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/workload.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// Each pass has `count` slots of its own, so one barrier for each is enough.
template <class R>
TREEFOLD_INLINE StateOf<R>* SharedSlots(int count) {
  constexpr int kEarlier = PassesOf<R>().all_states_bytes - sizeof(StateOf<R>);
  return reinterpret_cast<StateOf<R>*>(
      reinterpret_cast<std::byte*>(shared_memory) + kInboxesBytes +
      kEarlier * count);
}

static_assert(kMaxPasses * sizeof(Inbox) <= kInboxesBytes);

TREEFOLD_INLINE Inbox& InboxOf(int pass) {
  return reinterpret_cast<Inbox*>(shared_memory)[pass];
}

// A block may be sent states only once it is ready for them. So this comes
// first, and AwaitCluster() between it and the first ClusterReduce.
TREEFOLD_INLINE void JoinCluster(int num_passes) {
  const auto pass = static_cast<int>(threadIdx.x);
  if (pass < num_passes) InboxOf(pass).Open();
  ArriveInCluster();
}

// Folds the threads' states over the slices of a strip `width` rows wide. Every
// thread has the result for its row.
template <class R>
TREEFOLD_INLINE StateOf<R> StripReduce(StateOf<R> state, int width) {
  return StridedBlockReduce<R, kStripThreads>(state, width,
                                              SharedSlots<R>(kStripThreads));
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_SHARED_SLOTS_H_
