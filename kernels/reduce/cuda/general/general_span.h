#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_SPAN_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_SPAN_H_

#include <cstdint>

#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/row.h"
#include "kernels/reduce/cuda/device/span_shape.h"
#include "kernels/reduce/cuda/general/general_runs.h"
#include "kernels/reduce/cuda/general/run_memory.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/workload.h"

namespace treefold::cuda {

// The row kernel's span, for inputs of any types. Its packs are runs.
template <class Last>
class GeneralSpan {
 public:
  static constexpr bool kKeepsMapped = false;

  TREEFOLD_INLINE GeneralSpan(const Arguments& arguments, int lanes,
                              unsigned position)
      : arguments_(arguments),
        shape_(lanes, position, arguments.plan.row_length),
        runs_(arguments) {}

  TREEFOLD_INLINE const auto& shape() const { return shape_; }

  TREEFOLD_INLINE void Load(int64_t row) {
    runs_.Seek(row);
    runs_.Load(first(0), shape_.left(0), shape_.step());
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) const {
    return shape_.template FoldPacks<R>([&](int i) {
      return runs_.Fold(reducer, i, first(i), shape_.fills(i), shape_.left(i));
    });
  }

  TREEFOLD_INLINE void Write(int64_t row, bool wanted, const Last& reducer,
                             const auto& map) {
    if (!wanted) return;
    runs_.Seek(row);  // Again, so that no pass has to keep the offsets.
    runs_.Write(RowOffset(arguments_, row, kFirstOutput), reducer, map,
                first(0), shape_.left(0), shape_.step());
  }

 private:
  static constexpr int kRuns =
      kWorkloadOf<Last, General>.row_packs(Access::kStridedRows);

  TREEFOLD_INLINE int64_t first(int i) const {
    return shape_.first() + shape_.start(i);
  }

  const Arguments& arguments_;
  SpanShape<kRunLength, kRuns> shape_;
  GeneralRuns<Last, kRuns, ContiguousRun> runs_;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_SPAN_H_
