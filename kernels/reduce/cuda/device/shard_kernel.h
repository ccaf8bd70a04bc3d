// Takes the pieces of some shards through the tree, with a thread for each row.
// Its stack is in scratch, and so lasts from one launch to the next.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_SHARD_KERNEL_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_SHARD_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/grid.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/passes.h"
#include "kernels/reduce/cuda/device/row_scratch.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/shard/pieces.h"

namespace treefold::cuda {

// A row's state, in array `number` of those that begin at `arrays`.
template <class R>
TREEFOLD_INLINE StateOf<R>& StateIn(const Arguments& arguments,
                                    std::byte* arrays, int number,
                                    int64_t row) {
  return reinterpret_cast<StateOf<R>*>(
      arrays + number * arguments.gathered.array_bytes)[row];
}

class ShardsPart {
 public:
  TREEFOLD_INLINE explicit ShardsPart(const Arguments& arguments)
      : arguments_(arguments), row_(ThreadInGrid<kStripThreads>()) {}

  TREEFOLD_INLINE int stage() const { return arguments_.stage; }
  TREEFOLD_INLINE int64_t row() const { return row_; }
  TREEFOLD_INLINE static bool is_writer() { return true; }
  TREEFOLD_INLINE static bool Any(bool condition) { return condition; }

  TREEFOLD_INLINE static bool Searches(const auto& /*search*/) { return true; }

  TREEFOLD_INLINE auto Fold(const auto& reducer) const {
    return FoldFrom(reducer, 0);
  }

  // The total, once the last shard is in.
  template <class R>
  TREEFOLD_INLINE StateOf<R> FoldFrom(const R& /*reducer*/,
                                      int64_t lead) const {
    const Gathered& gathered = arguments_.gathered;
    const auto at = [&](std::byte* arrays, int number) -> StateOf<R>& {
      return StateIn<R>(arguments_, arrays, number, row_);
    };
    PieceStack stack = {arguments_.whole_length - lead, R::kTraits.needs_tree};
    int64_t first = gathered.first;
    stack.Resume(PastLead(first, lead));
    TREEFOLD_ROLLED
    for (int i = 0; i < gathered.num_shards; ++i) {
      std::byte* const partial = gathered.partials + i * gathered.partial_bytes;
      const int64_t end = first + gathered.lengths[i];
      ForEachPiece(PastLead(first, lead), PastLead(end, lead),
                   R::kTraits.needs_tree, [&](ShardPiece piece) {
                     StateOf<R> state =
                         Shifted(at(partial, piece.number), piece.first);
                     int top = stack.depth;
                     TREEFOLD_ROLLED
                     for (int joins = stack.Push(piece); joins > 0; --joins) {
                       state = R::Reduce(at(arguments_.scratch, --top), state);
                     }
                     at(arguments_.scratch, top) = state;
                   });
      first = end;
    }
    return stack.depth == 0 ? R::Identity() : at(arguments_.scratch, 0);
  }

  template <class R>
  TREEFOLD_INLINE void Keep(StateOf<R> state) const {
    RowScratch(arguments_, row_).total<R>() = state;
  }

 private:
  const Arguments& arguments_;
  int64_t row_;
};

// Asking for one block on a multiprocessor keeps the compiler from spilling
// registers for the sake of full occupancy.
template <class R>
__global__ void __launch_bounds__(kStripThreads, 1)
    MergeShardsKernel(const Arguments __grid_constant__ arguments) {
  ShardsPart part(arguments);
  if (part.row() < arguments.plan.num_rows) RunPass<R>(arguments, part);
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_SHARD_KERNEL_H_
