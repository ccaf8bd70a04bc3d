// Where the blocks of a row meet in scratch, from one launch to the next.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_ROW_SCRATCH_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_ROW_SCRATCH_H_

#include <cstdint>

#include "kernels/inline.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// One row's states in scratch.
class RowScratch {
 public:
  TREEFOLD_INLINE RowScratch(const Arguments& arguments, int64_t row)
      : arguments_(arguments), row_(row) {}

  // The whole row's, for the pass of R.
  template <class R>
  TREEFOLD_INLINE StateOf<R>& total() const {
    return reinterpret_cast<StateOf<R>*>(
        arguments_.totals[kNumPasses<R> - 1])[row_];
  }

  // A chunk's, for the pass under way. They are placed so that neighbouring
  // threads of the merge kernel read neighbouring states.
  template <class R>
  TREEFOLD_INLINE StateOf<R>& partial(int64_t chunk) const {
    const int slice_log2 = arguments_.launch.merge.slice_log2;
    const int64_t slice = chunk >> slice_log2;
    const int64_t step = chunk - (slice << slice_log2);
    return reinterpret_cast<StateOf<R>*>(
        arguments_.scratch)[step * partial_stride() +
                            slice * arguments_.plan.num_rows + row_];
  }

  // From one partial to the next, within a slice of the merge kernel.
  TREEFOLD_INLINE int64_t partial_stride() const {
    return (kStripThreads >> arguments_.launch.merge.width_log2) *
           arguments_.plan.num_rows;
  }

 private:
  const Arguments& arguments_;
  int64_t row_;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_ROW_SCRATCH_H_
