// The sizes of every supported GPU.

#ifndef TREEFOLD_KERNELS_CUDA_HARDWARE_H_
#define TREEFOLD_KERNELS_CUDA_HARDWARE_H_

// In code for sm_90 or later. Without it, the functions that need its
// instructions do nothing, and the host never asks for them. The emulator's
// compiler gets each one's plain meaning.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define TREEFOLD_HOPPER_PTX
#endif

namespace treefold::cuda {

inline constexpr int kWarpLanesLog2 = 5;
inline constexpr int kWarpLanes = 1 << kWarpLanesLog2;
inline constexpr int kMaxBlockWarps = 32;
inline constexpr int kMaxClusterBlocks = 16;
inline constexpr int kPackBytes = 16;  // The widest load.

// Kernels that learn the types at run time take this many elements at a time:
// a whole pack of the narrowest floats.
inline constexpr int kRunLength = 8;

// A kernel's parameters must fit in 4 KB. It takes 2^32 elements, and strides
// that let no two axes merge, to need more.
inline constexpr int kMaxAxes = 32;

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_HARDWARE_H_
