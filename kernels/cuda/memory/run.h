#ifndef TREEFOLD_KERNELS_CUDA_MEMORY_RUN_H_
#define TREEFOLD_KERNELS_CUDA_MEMORY_RUN_H_

#include "kernels/cuda/hardware.h"
#include "kernels/inline.h"

namespace treefold::cuda {

// Elements that have been widened to lanes, in one thread's registers.
template <class V, int N = kRunLength>
struct Run {
  V at[N];
};

template <class V, int N = kRunLength>
TREEFOLD_INLINE Run<V, N> RunOf(const auto& value_at) {
  Run<V, N> run;
  TREEFOLD_UNROLLED
  for (int i = 0; i < N; ++i) run.at[i] = value_at(i);
  return run;
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_MEMORY_RUN_H_
