// The third layer: warps meet in shared memory, that of a block or of a cluster
// of blocks. All of their threads must call these functions together.

#ifndef TREEFOLD_KERNELS_CUDA_BLOCK_H_
#define TREEFOLD_KERNELS_CUDA_BLOCK_H_

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/cluster.h"
#include "kernels/cuda/hardware.h"
#include "kernels/cuda/thread.h"
#include "kernels/cuda/warp.h"
#include "kernels/inline.h"
#include "kernels/math/state.h"

namespace treefold::cuda {

extern __shared__ uint4 shared_memory[];

// Numbers the block's warps, in an order that differs from block to block. A
// row's last warp has the least work, and would otherwise always run on the
// same one of a multiprocessor's four schedulers.
TREEFOLD_INLINE int ShuffledWarpIndex(int warps) {
  const unsigned two_random_bits = blockIdx.x * 0x9e3779b1U >> 30;
  const unsigned aligned_group = warps & -warps;
  // The shuffle shows the compiler that a branch on this does not split a warp.
  const unsigned warp = ShuffleFrom(threadIdx.x / kWarpLanes, 0, kWarpLanes);
  return static_cast<int>(warp ^ (two_random_bits & (aligned_group - 1)));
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

// Folds one state from each of the block's `warps`, of which this one is number
// `warp`, through a slot for each. Every thread has the result.
template <class R>
TREEFOLD_INLINE StateOf<R> BlockReduce(StateOf<R> state, int warp, int warps,
                                       StateOf<R>* slots) {
  if (LaneIndex() == 0) slots[warp] = state;
  __syncthreads();
  return FoldSlots<R>(slots, warps);
}

// Folds one state from each of the cluster's `blocks`, of which this is number
// `rank`, through a slot for each. Every block must have opened its `inbox`,
// and then passed the cluster's barrier. Every thread has the result.
template <class R>
TREEFOLD_INLINE StateOf<R> ClusterReduce(StateOf<R> state, int rank, int blocks,
                                         StateOf<R>* slots, Inbox& inbox) {
  // Writing to the others, and not reading from them, lets a block leave early.
  if (static_cast<int>(threadIdx.x) < blocks) {
    const Words<StateOf<R>> words = WordsOf(state);
    TREEFOLD_UNROLLED
    for (int i = 0; i < words.kCount; ++i) {
      inbox.Send(threadIdx.x, reinterpret_cast<uint32_t*>(slots + rank) + i,
                 words.at[i]);
    }
  }
  inbox.Await(blocks * sizeof(state));
  return FoldSlots<R>(slots, blocks);
}

// Folds the states of the threads that are `width` apart in a block of
// kThreads, through a slot for each thread. Each of those has the result.
template <class R, int kThreads>
TREEFOLD_INLINE StateOf<R> StridedBlockReduce(StateOf<R> state, int width,
                                              StateOf<R>* slots) {
  if (width == kThreads) return state;
  const int thread = static_cast<int>(threadIdx.x);
  slots[thread] = WarpReduce<R>(state, kWarpLanes, width);
  __syncthreads();
  const int spacing = width > kWarpLanes ? width : kWarpLanes;
  return Tree<R, kThreads / kWarpLanes>([&](int i) {
    const int slot = i * spacing + (thread & (spacing - 1));
    return slot < kThreads ? slots[slot] : R::Identity();
  });
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_BLOCK_H_
