// Folds the partial states that the chunks of each row left in scratch.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_MERGE_KERNEL_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_MERGE_KERNEL_H_

#include <cstdint>

#include "kernels/cuda/grid.h"
#include "kernels/cuda/memory/strided.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/passes.h"
#include "kernels/reduce/cuda/device/row_scratch.h"
#include "kernels/reduce/cuda/device/strip.h"
#include "kernels/reduce/cuda/launch.h"

namespace treefold::cuda {

class MergePart : public Strip<kMergeTile, kMaxMergeTilesLog2> {
 public:
  TREEFOLD_INLINE explicit MergePart(const Arguments& arguments)
      : Strip(arguments.plan, arguments.launch.merge, blockIdx.x, 0,
              arguments.launch.chunks),
        stage_(arguments.stage),
        scratch_(arguments, row()) {}

  TREEFOLD_INLINE int stage() const { return stage_; }

  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& /*reducer*/) const {
    // A whole tile of the largest states would not fit in registers.
    constexpr int kAtOnce = kMergeTile / (sizeof(StateOf<R>) > 24 ? 4 : 1);
    return FoldStrip<R>(first(), length(), [&](int64_t first, int count) {
      return Tree<R, kMergeTile / kAtOnce>([&](int part) {
        const int done = part * kAtOnce;
        return part == 0 || done < count
                   ? FoldPartials<R, kAtOnce>(first + done, count - done)
                   : R::Identity();
      });
    });
  }

  // The kernel that folded the chunks has already allowed for the lead.
  TREEFOLD_INLINE static bool Searches(const auto& /*search*/) { return true; }
  TREEFOLD_INLINE auto FoldFrom(const auto& reducer, int64_t /*lead*/) const {
    return Fold(reducer);
  }

  template <class R>
  TREEFOLD_INLINE void Keep(StateOf<R> state) const {
    scratch_.total<R>() = state;
  }

 private:
  template <class R, int N>
  TREEFOLD_INLINE StateOf<R> FoldPartials(int64_t first, int count) const {
    StateOf<R> states[N];
    // With no branch or predicate between them, the loads all go out at once.
    const StateOf<R>* const start = &scratch_.partial<R>(first);
    Walk<N>(start, scratch_.partial_stride(),
            [&](int i, const StateOf<R>* partial) {
              states[i] = *(i < count ? partial : start);
            });
    return FoldStates<R>(states, count >= N, count);
  }

  int stage_;
  RowScratch scratch_;
};

// The minimum blocks of __launch_bounds__. With 0, the compiler aims at higher
// occupancy, and spills states of over two numbers.
template <class R>
inline constexpr int kMergeBlocksOf = sizeof(StateOf<R>) >
                                              2 * sizeof(NumberOf<R>)
                                          ? 1
                                          : 0;

template <class R>
__global__ void __launch_bounds__(kStripThreads, kMergeBlocksOf<R>)
    MergeKernel(const Arguments __grid_constant__ arguments) {
  MergePart part(arguments);
  AwaitPreviousLaunch();
  [[maybe_unused]] const Outcome<R> outcome = RunPass<R>(arguments, part);
  if constexpr (!WritesElements<R>) {
    if (arguments.stage >= kNumPasses<R> - 1 && part.is_writer()) {
      Finish(arguments, part.row(), /*writes=*/true, outcome);
    }
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_MERGE_KERNEL_H_
