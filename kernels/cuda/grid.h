// The last layer. Blocks meet in scratch, from one launch to the next. That
// takes no atomics and no fences, and nothing has to be cleared.

#ifndef TREEFOLD_KERNELS_CUDA_GRID_H_
#define TREEFOLD_KERNELS_CUDA_GRID_H_

#include <cstdint>

#include "kernels/cuda/hardware.h"
#include "kernels/inline.h"

namespace treefold::cuda {

// Numbers the threads of a launch whose blocks have kThreads.
template <int kThreads>
TREEFOLD_INLINE int64_t ThreadInGrid() {
  return int64_t{blockIdx.x} * kThreads + threadIdx.x;
}

// For a kernel that may be launched before the one ahead of it has ended: waits
// for that one, and lets the next be launched in the same way.
TREEFOLD_INLINE void AwaitPreviousLaunch() {
#ifdef TREEFOLD_HOPPER_PTX
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_GRID_H_
