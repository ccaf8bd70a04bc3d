// The types that tensors hold, and how they become accumulators and back.

#ifndef TREEFOLD_KERNELS_REDUCERS_ELEMENTS_H_
#define TREEFOLD_KERNELS_REDUCERS_ELEMENTS_H_

#include <bit>
#include <cstdint>
#include <type_traits>

#include "kernels/inline.h"
#include "kernels/reducers/lanes.h"
#include "ops/dtype.h"

namespace treefold {

struct Float16 {
  uint16_t bits;
};

// GCC 12's C++ has _Float16 only on x86.
#ifndef __CUDACC__
#ifdef __aarch64__
using NativeFloat16 = __fp16;
#else
using NativeFloat16 = _Float16;
#endif
#endif

struct BFloat16 {
  uint16_t bits;
};

template <class T>
using AccumulatorOf = std::conditional_t<sizeof(T) == 2, float, T>;

template <class T>
inline constexpr DType kDTypeOf =
    std::is_same_v<T, Float16>    ? DType::kFloat16
    : std::is_same_v<T, BFloat16> ? DType::kBFloat16
    : std::is_same_v<T, float>    ? DType::kFloat32
                                  : DType::kFloat64;

// The bits of the one NaN that a result may be: positive, quiet, no payload.
template <class T>
  requires(sizeof(T) == 2)
inline constexpr uint16_t kCanonicalNaNBits =
    std::is_same_v<T, Float16> ? 0x7e00 : 0x7fc0;

template <class V>
TREEFOLD_INLINE V CanonicalNaN(V x) {
  return Select(IsNaN(x), V(kNaN), x);
}

template <std::floating_point T>
TREEFOLD_INLINE T Widen(T x) {
  return x;
}

TREEFOLD_INLINE float Widen(BFloat16 x) {
  return std::bit_cast<float>(uint32_t{x.bits} << 16);
}

TREEFOLD_INLINE float Widen(Float16 x) {
#ifdef __CUDACC__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
#else
  return std::bit_cast<NativeFloat16>(x.bits);
#endif
}

// Rounds to the nearest T, ties to even, and makes any NaN the canonical one.
template <class T>
TREEFOLD_INLINE T Narrow(AccumulatorOf<T> x) {
  if constexpr (std::is_floating_point_v<T>) {
    return CanonicalNaN(x);
  } else {
    uint16_t bits;
    if constexpr (std::is_same_v<T, BFloat16>) {
      const auto wide = std::bit_cast<uint32_t>(x);
      bits = (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
    } else {
#ifdef __CUDACC__
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
#else
      bits = std::bit_cast<uint16_t>(static_cast<NativeFloat16>(x));
#endif
    }
    return T{Select(IsNaN(x), kCanonicalNaNBits<T>, bits)};
  }
}

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_ELEMENTS_H_
