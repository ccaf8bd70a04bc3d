// What both kernels of a map do for an element: find it, and compute it.

#ifndef TREEFOLD_KERNELS_MAP_CUDA_ELEMENT_H_
#define TREEFOLD_KERNELS_MAP_CUDA_ELEMENT_H_

#include <cstdint>

#include "kernels/cuda/memory/fragment.h"
#include "kernels/cuda/memory/strided.h"
#include "kernels/inline.h"
#include "kernels/map/cuda/arguments.h"
#include "kernels/map/functions/function.h"

namespace treefold::cuda {

// Of one element in each operand, counted in elements.
template <class F>
struct Offsets {
  TREEFOLD_INLINE void Add(int64_t position, const Axis& axis) {
    TREEFOLD_UNROLLED
    for (int i = 0; i < F::kInputs; ++i)
      inputs[i] += position * axis.strides[i];
    TREEFOLD_UNROLLED
    for (int i = 0; i < F::kOutputs; ++i) {
      outputs[i] += position * axis.strides[kFirstOutput + i];
    }
  }

  int64_t inputs[F::kInputs];
  int64_t outputs[F::kOutputs];
};

template <class F>
TREEFOLD_INLINE Offsets<F> OffsetsOf(const MapArguments& arguments,
                                     int64_t element) {
  Offsets<F> offsets = {};
  const int last = arguments.rank - 1;
  TREEFOLD_ROLLED
  for (int i = 0; i < last; ++i) {
    const int64_t outer = Quotient(element, arguments.sizes[i]);
    offsets.Add(element - outer * arguments.axes[i].size, arguments.axes[i]);
    element = outer;
  }
  offsets.Add(element, arguments.axes[last]);
  return offsets;
}

template <class F, class V, int N>
TREEFOLD_INLINE void ComputeFragments(
    const MapArguments& arguments, const Fragment<V, N> (&inputs)[F::kInputs],
    Fragment<V, N> (&outputs)[F::kOutputs]) {
  TREEFOLD_UNROLLED
  for (int at = 0; at < N; ++at) {
    const auto results = map::Evaluate<F>([&](int i) {
      return i < F::kInputs
                 ? inputs[i].at[at]
                 : static_cast<V>(arguments.attributes[i - F::kInputs]);
    });
    TREEFOLD_UNROLLED
    for (int i = 0; i < F::kOutputs; ++i) outputs[i].at[at] = results[i];
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_MAP_CUDA_ELEMENT_H_
