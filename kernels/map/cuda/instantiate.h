// What the generated sources include.

#ifndef TREEFOLD_KERNELS_MAP_CUDA_INSTANTIATE_H_
#define TREEFOLD_KERNELS_MAP_CUDA_INSTANTIATE_H_

#include <span>
#include <string_view>

#include "kernels/map/cuda/arguments.h"
#include "kernels/map/cuda/general_kernel.h"
#include "kernels/map/cuda/packed_kernel.h"

namespace treefold::cuda {

template <class F, class V>
MapKernels MapKernelsOf(std::string_view function) {
  return {function, kDTypeOf<V>,
          reinterpret_cast<const void*>(&PackedMapKernel<F, V>),
          reinterpret_cast<const void*>(&GeneralMapKernel<F, V>)};
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_MAP_CUDA_INSTANTIATE_H_
