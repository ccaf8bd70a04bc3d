// A shard's pieces are folded as if every row's lead were 0. This kernel, with
// a block for each row, then replaces those of the rows that have another.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_LEAD_PIECES_KERNEL_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_LEAD_PIECES_KERNEL_H_

#include <cstdint>

#include "kernels/cuda/block.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/passes.h"
#include "kernels/reduce/cuda/device/shard_kernel.h"
#include "kernels/reduce/cuda/device/shared_slots.h"
#include "kernels/reduce/cuda/general/general_fragments.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/shard/pieces.h"

namespace treefold::cuda {

// The tree over `length` elements of the block's row, from `first`. All threads
// must call this, and the first has the result.
template <class R>
TREEFOLD_INLINE StateOf<R> FoldInSteps(const Arguments& arguments,
                                       const R& reducer, int64_t first,
                                       int64_t length) {
  constexpr int kStep = kStripThreads * kFragmentLength;
  StateOf<R>* const waiting = SharedSlots<R>(kStripThreads) + kStripThreads;
  GeneralFragments<R, 1, StridedFragment> fragments(arguments);
  fragments.Seek(blockIdx.x);
  PieceStack stack = {length, /*needs_tree=*/true};
  StateOf<R> state = R::Identity();
  TREEFOLD_ROLLED
  for (int64_t done = 0; done < length; done += kStep) {
    const int64_t own = done + threadIdx.x * kFragmentLength;
    const int count = CountBefore(length, own, kFragmentLength);
    fragments.Load(first + own, count);
    state = StripReduce<R>(fragments.Fold(reducer, 0, first + own,
                                          count == kFragmentLength, count),
                           1);
    if (threadIdx.x == 0) {
      int top = stack.depth;
      TREEFOLD_ROLLED
      for (int joins = stack.Push({.first = done, .length = kStep}); joins > 0;
           --joins) {
        state = R::Reduce(waiting[--top], state);
      }
      waiting[top] = state;
    }
    __syncthreads();  // The next step reuses StripReduce's slots.
  }
  return state;
}

// `scratch` is the partial's first piece.
template <class R>
__global__ void __launch_bounds__(kStripThreads, 1)
    LeadPiecesKernel(const Arguments __grid_constant__ arguments) {
  const Outcome<R> outcome = Recall<R>(arguments, blockIdx.x);
  const int64_t lead = outcome.lead;
  if (lead == 0) return;
  const int64_t first = arguments.offset;
  ForEachPiece(
      PastLead(first, lead), PastLead(first + arguments.plan.row_length, lead),
      /*needs_tree=*/true, [&](ShardPiece piece) {
        const StateOf<R> state =
            FoldInSteps(arguments, outcome.reducer, piece.first + lead - first,
                        piece.length);
        if (threadIdx.x != 0) return;
        StateIn<R>(arguments, arguments.scratch, piece.number, blockIdx.x) =
            state;
      });
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_LEAD_PIECES_KERNEL_H_
