#ifndef TREEFOLD_KERNELS_CUDA_MEMORY_HALF_PAIR_H_
#define TREEFOLD_KERNELS_CUDA_MEMORY_HALF_PAIR_H_

#include <cstdint>
#include <type_traits>

#include "kernels/inline.h"
#include "kernels/math/elements.h"
#include "kernels/math/lanes.h"

namespace treefold::cuda {

// A half2 or bfloat162, as the V of a reducer that is only_extremes. Each
// function is a PTX instruction or two, with equivalent C++ beside it for the
// emulator.
template <class T>
struct HalfPair {
  using Scalar = float;
  using Mask = bool;
  using Index = int64_t;
  static constexpr bool kIsFloat16 = std::is_same_v<T, Float16>;

  TREEFOLD_INLINE explicit HalfPair(uint32_t word) : bits(word) {}

  TREEFOLD_INLINE HalfPair(float low, float high) {
#ifdef __CUDACC__
    if constexpr (kIsFloat16) {
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    } else {
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    }
    // cvt makes every NaN 0x7fff, and nothing else above the canonical one.
    bits = __vmins2(bits, kCanonicalNaNBits<T> * 0x10001U);
#else
    bits = Narrow<T>(low).bits | uint32_t{Narrow<T>(high).bits} << 16;
#endif
  }

  TREEFOLD_INLINE float low() const {
    return Widen(T{static_cast<uint16_t>(bits)});
  }
  TREEFOLD_INLINE float high() const {
    return Widen(T{static_cast<uint16_t>(bits >> 16)});
  }

  uint32_t bits;
};

template <class T>
TREEFOLD_INLINE HalfPair<T> MaxOrNaN(HalfPair<T> a, HalfPair<T> b) {
#ifdef __CUDACC__
  if constexpr (HalfPair<T>::kIsFloat16) {
    asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
  } else {
    asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
  }
  return a;
#else
  return {treefold::MaxOrNaN(a.low(), b.low()),
          treefold::MaxOrNaN(a.high(), b.high())};
#endif
}

template <class T>
TREEFOLD_INLINE HalfPair<T> MinOrNaN(HalfPair<T> a, HalfPair<T> b) {
#ifdef __CUDACC__
  if constexpr (HalfPair<T>::kIsFloat16) {
    asm("min.NaN.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
  } else {
    asm("min.NaN.bf16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
  }
  return a;
#else
  return {treefold::MinOrNaN(a.low(), b.low()),
          treefold::MinOrNaN(a.high(), b.high())};
#endif
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_MEMORY_HALF_PAIR_H_
