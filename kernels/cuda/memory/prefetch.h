#ifndef TREEFOLD_KERNELS_CUDA_MEMORY_PREFETCH_H_
#define TREEFOLD_KERNELS_CUDA_MEMORY_PREFETCH_H_

#include <cstdint>

#include "kernels/cuda/hardware.h"
#include "kernels/inline.h"

namespace treefold::cuda {

// Starts `bytes` on their way to L2. Both arguments are multiples of 16.
TREEFOLD_INLINE void Prefetch([[maybe_unused]] uintptr_t address,
                              [[maybe_unused]] int bytes) {
#ifdef TREEFOLD_HOPPER_PTX
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address),
               "r"(bytes));
#endif
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_MEMORY_PREFETCH_H_
