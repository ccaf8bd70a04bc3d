// The sizes of every supported GPU.

#ifndef TREEFOLD_KERNELS_CUDA_HARDWARE_H_
#define TREEFOLD_KERNELS_CUDA_HARDWARE_H_

// Defined in code for sm_90 or later. Elsewhere the functions that need those
// instructions do nothing, and the host never chooses a launch that uses them.
// The emulator compiles a plain C++ equivalent of each.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define TREEFOLD_HOPPER_PTX
#endif

namespace treefold::cuda {

inline constexpr int kWarpLanesLog2 = 5;
inline constexpr int kWarpLanes = 1 << kWarpLanesLog2;
inline constexpr int kMaxBlockWarps = 32;
inline constexpr int kMaxClusterBlocks = 16;
inline constexpr int kPackBytes = 16;  // The widest load.

// The elements in a fragment, which is what kernels that learn the types at run
// time load at once: one pack of 16-bit floats.
inline constexpr int kFragmentLength = 8;

// A kernel's parameters must fit in 4 KB. It takes 2^32 elements, and strides
// that let no two axes merge, to need more.
inline constexpr int kMaxAxes = 32;

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_HARDWARE_H_
