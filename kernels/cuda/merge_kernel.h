// Folds the partial states that the chunks of each row left in scratch.

#ifndef TREEFOLD_KERNELS_CUDA_MERGE_KERNEL_H_
#define TREEFOLD_KERNELS_CUDA_MERGE_KERNEL_H_

#include <cstdint>

#include "kernels/cuda/grid.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/passes.h"
#include "kernels/cuda/strided.h"
#include "kernels/cuda/strip.h"
#include "kernels/inline.h"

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
    return FoldStrip<R>([&](int64_t first, int count) {
      StateOf<R> states[kMergeTile];
      // With no branch or predicate between them, the loads all go out at once.
      const StateOf<R>* const start = &scratch_.partial<R>(first);
      Walk<kMergeTile>(start, scratch_.partial_stride(),
                       [&](int i, const StateOf<R>* partial) {
                         states[i] = *(i < count ? partial : start);
                       });
      return FoldStates<R>(states, count >= kMergeTile, count);
    });
  }

  template <class R>
  TREEFOLD_INLINE void Keep(StateOf<R> state) const {
    scratch_.total<R>() = state;
  }

 private:
  int stage_;
  RowScratch scratch_;
};

template <class R>
__global__ void __launch_bounds__(kStripThreads)
    MergeKernel(const Arguments __grid_constant__ arguments) {
  MergePart part(arguments);
  AwaitPreviousLaunch();
  [[maybe_unused]] const Outcome<R> outcome = RunPass<R>(arguments, part);
  if constexpr (!WritesElements<R>) {
    if (arguments.stage >= kNumPasses<R> - 1 && part.leads()) {
      Finish(arguments, part.row(), /*writes=*/true, outcome);
    }
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_MERGE_KERNEL_H_
