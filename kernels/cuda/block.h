// The third layer: warps meet in shared memory, that of a block or of a cluster
// of blocks. All of their threads must call these functions together.

#ifndef TREEFOLD_KERNELS_CUDA_BLOCK_H_
#define TREEFOLD_KERNELS_CUDA_BLOCK_H_

#include <cstddef>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/thread.h"
#include "kernels/cuda/warp.h"
#include "kernels/inline.h"
#include "kernels/reducers/reducer.h"

// Clusters came with sm_90. The host never launches one on older code.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define TREEFOLD_HAS_CLUSTERS 1
#else
#define TREEFOLD_HAS_CLUSTERS 0
#endif

namespace treefold::cuda {

extern __shared__ uint4 shared_memory[];

// Each pass has `count` slots of its own, so one barrier for each is enough.
template <class R>
TREEFOLD_INLINE StateOf<R>* SharedSlots(int count) {
  static_assert(sizeof(StateOf<R>) <= kMaxStateBytes);
  auto* const bytes = reinterpret_cast<std::byte*>(shared_memory);
  return reinterpret_cast<StateOf<R>*>(bytes + (kNumPasses<R> - 1) * count *
                                                   kMaxStateBytes);
}

// The shuffle shows the compiler that a branch on this does not split a warp.
TREEFOLD_INLINE int WarpIndex() {
  return static_cast<int>(ShuffleFrom(threadIdx.x / kWarpLanes, 0, kWarpLanes));
}

TREEFOLD_INLINE bool AnyInBlock(bool condition) {
  return __syncthreads_or(condition ? 1 : 0) != 0;
}

// The tree over 2 to 32 slots, in every lane.
template <class R>
TREEFOLD_INLINE StateOf<R> FoldSlots(const StateOf<R>* slots, int count) {
  const int lanes = 1 << (32 - __clz(count - 1));
  const int slot = LaneIndex() & (lanes - 1);
  return WarpReduce<R>(slot < count ? slots[slot] : R::Identity(), lanes);
}

// Folds one state from each of the block's `warps`. Every thread has the
// result.
template <class R>
TREEFOLD_INLINE StateOf<R> BlockReduce(StateOf<R> state, int warps) {
  StateOf<R>* const slots = SharedSlots<R>(kRowSlots);
  if (LaneIndex() == 0) slots[threadIdx.x / kWarpLanes] = state;
  __syncthreads();
  return FoldSlots<R>(slots, warps);
}

// A block's shared memory may be written only once it runs, so this must come
// before the first ClusterReduce.
TREEFOLD_INLINE void WaitForCluster() {
#if TREEFOLD_HAS_CLUSTERS
  __cluster_barrier_arrive_relaxed();
  __cluster_barrier_wait();
#endif
}

// Folds one state from each of the cluster's `blocks`, of which this is number
// `rank`. Every thread has the result.
template <class R>
TREEFOLD_INLINE StateOf<R> ClusterReduce(StateOf<R> state,
                                         [[maybe_unused]] int rank,
                                         [[maybe_unused]] int blocks) {
#if TREEFOLD_HAS_CLUSTERS
  StateOf<R>* const slots = SharedSlots<R>(kRowSlots) + kMaxBlockWarps;
  // Writing to the others, and not reading from them, lets a block leave early.
  if (static_cast<int>(threadIdx.x) < blocks) {
    *static_cast<StateOf<R>*>(
        __cluster_map_shared_rank(slots + rank, threadIdx.x)) = state;
  }
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  state = FoldSlots<R>(slots, blocks);
#endif
  return state;
}

// Folds the threads' states over the slices of a strip `width` rows wide. Every
// thread has the result for its row.
template <class R>
TREEFOLD_INLINE StateOf<R> StripReduce(StateOf<R> state, int width) {
  if (width == kStripThreads) return state;
  StateOf<R>* const slots = SharedSlots<R>(kStripThreads);
  const int thread = static_cast<int>(threadIdx.x);
  slots[thread] = WarpReduce<R>(state, kWarpLanes, width);
  __syncthreads();
  const int spacing = width > kWarpLanes ? width : kWarpLanes;
  return Tree<R, kStripThreads / kWarpLanes>([&](int i) {
    const int slot = i * spacing + (thread & (spacing - 1));
    return slot < kStripThreads ? slots[slot] : R::Identity();
  });
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_BLOCK_H_
