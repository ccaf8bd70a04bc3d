#ifndef TREEFOLD_KERNELS_INLINE_H_
#define TREEFOLD_KERNELS_INLINE_H_

// Marks a function that CPU and CUDA kernels share. It never becomes a symbol,
// so the linker cannot give one CPU target the copy compiled for another.
#ifdef __CUDACC__
#define TREEFOLD_INLINE __device__ __forceinline__
#else
#define TREEFOLD_INLINE [[gnu::always_inline]] inline
#endif

// Before a loop: nvcc unrolls it whole, so that its arrays stay in registers,
// or not at all, to keep the code small.
#ifdef __CUDACC__
#define TREEFOLD_UNROLLED _Pragma("unroll")
#define TREEFOLD_ROLLED _Pragma("unroll 1")
#else
#define TREEFOLD_UNROLLED
#define TREEFOLD_ROLLED
#endif

#endif  // TREEFOLD_KERNELS_INLINE_H_
