// Takes the pieces of some shards through the tree, with a thread for each row.
// Its stack is in scratch, and so lasts from one launch to the next.

#ifndef TREEFOLD_KERNELS_CUDA_SHARD_KERNEL_H_
#define TREEFOLD_KERNELS_CUDA_SHARD_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/grid.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/passes.h"
#include "kernels/inline.h"
#include "kernels/shard/pieces.h"

namespace treefold::cuda {

class ShardsPart {
 public:
  TREEFOLD_INLINE explicit ShardsPart(const Arguments& arguments)
      : arguments_(arguments), row_(RowOfLoneThread()) {}

  TREEFOLD_INLINE int stage() const { return arguments_.stage; }
  TREEFOLD_INLINE int64_t row() const { return row_; }
  TREEFOLD_INLINE static bool leads() { return true; }
  TREEFOLD_INLINE static bool Any(bool condition) { return condition; }

  // The total, once the last shard is in.
  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& /*reducer*/) const {
    const Gathered& gathered = arguments_.gathered;
    const auto at = [&](std::byte* arrays, int number) -> StateOf<R>& {
      return reinterpret_cast<StateOf<R>*>(arrays +
                                           number * gathered.array_bytes)[row_];
    };
    PieceStack stack = {arguments_.whole_length, R::kTraits.needs_tree,
                        gathered.stack_depth};
    int64_t first = gathered.first;
    TREEFOLD_ROLLED
    for (int i = 0; i < gathered.num_shards; ++i) {
      std::byte* const partial = gathered.partials + i * gathered.partial_bytes;
      const int64_t end = first + gathered.lengths[i];
      ForEachPiece(first, end, R::kTraits.needs_tree, [&](ShardPiece piece) {
        StateOf<R> state = Shifted(at(partial, piece.number), piece.first);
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

template <class R>
__global__ void __launch_bounds__(kStripThreads)
    MergeShardsKernel(const Arguments __grid_constant__ arguments) {
  ShardsPart part(arguments);
  if (part.row() < arguments.plan.num_rows) RunPass<R>(arguments, part);
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_SHARD_KERNEL_H_
