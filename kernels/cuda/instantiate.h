#ifndef TREEFOLD_KERNELS_CUDA_INSTANTIATE_H_
#define TREEFOLD_KERNELS_CUDA_INSTANTIATE_H_

#include "kernels/cuda/column_kernel.h"
#include "kernels/cuda/entry_points.h"
#include "kernels/cuda/merge_kernel.h"
#include "kernels/cuda/row_kernel.h"
#include "kernels/reducers/elements.h"

namespace treefold::cuda {

template <template <class> class Reducer, class T>
EntryPoints EntryPointsOf() {
  using R = Reducer<AccumulatorOf<T>>;
  const auto erase = [](auto* kernel) {
    return reinterpret_cast<const void*>(kernel);
  };
  return {.by_access = {erase(&RowKernel<R, T, Access::kLongRows>),
                        erase(&RowKernel<R, T, Access::kShortRows>),
                        erase(&RowKernel<R, T, Access::kStridedRows>),
                        erase(&ColumnKernel<R, T>)},
          .merge = erase(&MergeKernel<R, T>)};
}

}  // namespace treefold::cuda

#define TREEFOLD_INSTANTIATE_FOR_CUDA(Reducer)             \
  namespace treefold::cuda {                               \
  template EntryPoints EntryPointsOf<Reducer, Float16>();  \
  template EntryPoints EntryPointsOf<Reducer, BFloat16>(); \
  template EntryPoints EntryPointsOf<Reducer, float>();    \
  template EntryPoints EntryPointsOf<Reducer, double>();   \
  }

#endif  // TREEFOLD_KERNELS_CUDA_INSTANTIATE_H_
