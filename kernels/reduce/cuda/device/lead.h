// The slow path for rows that start masked. It reads an element at a time from
// cache, so that it adds no register pressure to the usual path. T is the
// element type, or General.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_LEAD_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_LEAD_H_

#include <cstdint>

#include "kernels/cuda/memory/pack.h"
#include "kernels/cuda/thread.h"
#include "kernels/cuda/warp.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/row.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/workload.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// Returns at(position), which is the `input` that reducer.h's functions take.
template <class T, class V, bool kIsContiguous>
TREEFOLD_INLINE auto ReaderOf(const Arguments& arguments, int64_t row) {
  if constexpr (kIsGeneral<T>) {
    return
        [reader = Row<V>(arguments, row, /*writes=*/false)](int64_t position) {
          return [=](int number) { return reader.ElementAt(number, position); };
        };
  } else {
    const DevicePlan& plan = arguments.plan;
    const T* const first = static_cast<const T*>(plan.inputs[kInput].data) +
                           RowOffset(arguments, row, kInput);
    return [&plan, first](int64_t position) {
      const T* const element =
          first +
          (kIsContiguous ? position : plan.reduced().Offset(position, kInput));
      return [element](int) { return Widen(LoadElement(element)); };
    };
  }
}

template <class T, class R>
TREEFOLD_INLINE bool StartsMasked(const Arguments& arguments, int64_t row,
                                  const R& search) {
  return arguments.plan.row_length > 0 &&
         ElementIsMasked(search,
                         ReaderOf<T, NumberOf<R>, true>(arguments, row)(0));
}

// The tree over a span, moved along its row by `lead`. A warp's lanes call this
// together, and each of the span's has the result.
template <class T, Access kAccess, class R>
TREEFOLD_INLINE StateOf<R> FoldFromMemory(const Arguments& arguments,
                                          int64_t row, const R& reducer,
                                          const auto& span, int64_t lead) {
  constexpr int kEach = kIsGeneral<T> ? 1 : 2;
  constexpr int kMostStepsLog2 = 5;
  const auto at =
      ReaderOf<T, NumberOf<R>, kAccess != Access::kStridedRows>(arguments, row);
  const int step = span.lanes() * kEach;
  return FoldTiles<R, kMostStepsLog2>(
      (span.length() + step - 1) / step, [&](int number) {
        const int64_t first =
            lead + span.first() + (number * step + span.lane() * kEach);
        const StateOf<R> own = Tree<R, kEach>([&](int i) {
          if (first + i >= arguments.plan.row_length) return R::Identity();
          return CallMapIn(reducer, at(first + i), first + i);
        });
        return WarpReduce<R>(own, span.lanes());
      });
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_LEAD_H_
