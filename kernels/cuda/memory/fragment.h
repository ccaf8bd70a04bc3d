#ifndef TREEFOLD_KERNELS_CUDA_MEMORY_FRAGMENT_H_
#define TREEFOLD_KERNELS_CUDA_MEMORY_FRAGMENT_H_

#include "kernels/cuda/hardware.h"
#include "kernels/inline.h"

namespace treefold::cuda {

// A fragment: a few elements in one thread's registers, widened to the
// accumulator's type.
template <class V, int N = kFragmentLength>
struct Fragment {
  V at[N];
};

template <class V, int N = kFragmentLength>
TREEFOLD_INLINE Fragment<V, N> FragmentOf(const auto& value_at) {
  Fragment<V, N> fragment;
  TREEFOLD_UNROLLED
  for (int i = 0; i < N; ++i) fragment.at[i] = value_at(i);
  return fragment;
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_MEMORY_FRAGMENT_H_
