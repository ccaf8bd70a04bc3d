#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_SPAN_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_SPAN_H_

#include <cstdint>

#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/row.h"
#include "kernels/reduce/cuda/device/span_shape.h"
#include "kernels/reduce/cuda/general/fragment_memory.h"
#include "kernels/reduce/cuda/general/general_fragments.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/workload.h"

namespace treefold::cuda {

// The row kernel's span, for inputs of any types. Its packs are fragments.
template <class Last>
class GeneralSpan {
 public:
  static constexpr bool kKeepsMapped = false;

  TREEFOLD_INLINE GeneralSpan(const Arguments& arguments, int lanes,
                              unsigned position)
      : arguments_(arguments),
        shape_(lanes, position, arguments.plan.row_length),
        fragments_(arguments) {}

  TREEFOLD_INLINE const auto& shape() const { return shape_; }

  TREEFOLD_INLINE void Load(int64_t row) {
    fragments_.Seek(row);
    fragments_.Load(first(0), shape_.left(0), shape_.step());
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) const {
    return shape_.template FoldPacks<R>([&](int i) {
      return fragments_.Fold(reducer, i, first(i), shape_.fills(i),
                             shape_.left(i));
    });
  }

  TREEFOLD_INLINE void Write(int64_t row, bool wanted, const Last& reducer,
                             const auto& epilogue) {
    if (!wanted) return;
    fragments_.Seek(row);  // Again, so that no pass has to keep the offsets.
    fragments_.Write(RowOffset(arguments_, row, kFirstOutput), reducer,
                     epilogue, first(0), shape_.left(0), shape_.step());
  }

 private:
  static constexpr int kFragments =
      kWorkloadOf<Last, General>.row_packs(Access::kStridedRows);

  TREEFOLD_INLINE int64_t first(int i) const {
    return shape_.first() + shape_.start(i);
  }

  const Arguments& arguments_;
  SpanShape<kFragmentLength, kFragments> shape_;
  GeneralFragments<Last, kFragments, ContiguousFragment> fragments_;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_SPAN_H_
