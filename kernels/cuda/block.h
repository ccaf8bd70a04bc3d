// The third layer: warps meet in shared memory, that of a block or of a cluster
// of blocks. All of their threads must call these functions together.

#ifndef TREEFOLD_KERNELS_CUDA_BLOCK_H_
#define TREEFOLD_KERNELS_CUDA_BLOCK_H_

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/hopper.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/thread.h"
#include "kernels/cuda/warp.h"
#include "kernels/cuda/workload.h"
#include "kernels/inline.h"
#include "kernels/reducers/reducer.h"

namespace treefold::cuda {

extern __shared__ uint4 shared_memory[];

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

// Numbers the block's warps, in an order that differs from block to block. A
// row's last warp has the least to do, and would otherwise always fall to the
// same of a multiprocessor's four schedulers.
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
// `warp`. Every thread has the result.
template <class R>
TREEFOLD_INLINE StateOf<R> BlockReduce(StateOf<R> state, int warp, int warps) {
  StateOf<R>* const slots = SharedSlots<R>(kRowSlots);
  if (LaneIndex() == 0) slots[warp] = state;
  __syncthreads();
  return FoldSlots<R>(slots, warps);
}

// A block may be sent states only once it is ready for them. So this comes
// first, and AwaitCluster() between it and the first ClusterReduce.
TREEFOLD_INLINE void JoinCluster(int num_passes) {
  const auto pass = static_cast<int>(threadIdx.x);
  if (pass < num_passes) InboxOf(pass).Open();
  ArriveInCluster();
}

// Folds one state from each of the cluster's `blocks`, of which this is number
// `rank`. Every thread has the result.
template <class R>
TREEFOLD_INLINE StateOf<R> ClusterReduce(StateOf<R> state, int rank,
                                         int blocks) {
  StateOf<R>* const slots = SharedSlots<R>(kRowSlots) + kMaxBlockWarps;
  static_assert(kNumPasses<R> <= kMaxPasses);
  Inbox& inbox = InboxOf(kNumPasses<R> - 1);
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
