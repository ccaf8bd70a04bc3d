// The types that tensors hold, and how they become accumulators and back.

#ifndef TREEFOLD_KERNELS_MATH_ELEMENTS_H_
#define TREEFOLD_KERNELS_MATH_ELEMENTS_H_

#include <bit>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "kernels/inline.h"
#include "kernels/math/lanes.h"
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

// Any byte but 0 is true, as in NumPy.
struct Bool {
  uint8_t byte;
};

// Indexed by DType. Complex numbers reach the kernels as their parts.
using ElementTypes =
    std::tuple<Float16, BFloat16, float, double, Bool, int8_t, int16_t, int32_t,
               int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;

inline constexpr int kNumElementTypes = std::tuple_size_v<ElementTypes>;

template <DType kDType>
using ElementOf = std::tuple_element_t<static_cast<int>(kDType), ElementTypes>;

template <class T, int kFrom = 0>
constexpr DType FindDType() {
  if constexpr (std::is_same_v<T, std::tuple_element_t<kFrom, ElementTypes>>) {
    return DType{kFrom};
  } else {
    return FindDType<T, kFrom + 1>();
  }
}

template <class T>
inline constexpr DType kDTypeOf = FindDType<T>();

template <class T>
using AccumulatorOf = ElementOf<Info(kDTypeOf<T>).accumulator>;

template <class T>
inline constexpr bool kIsHalf =
    std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

template <class T>
inline constexpr bool kIsInteger = Info(kDTypeOf<T>).is_integer();

// The bits of the one NaN that a result may be: positive, quiet, no payload.
template <class T>
  requires kIsHalf<T>
inline constexpr uint16_t kCanonicalNaNBits =
    std::is_same_v<T, Float16> ? 0x7e00 : 0x7fc0;

template <class V>
TREEFOLD_INLINE V CanonicalNaN(V x) {
  if constexpr (kIsFloat<V>) {
    return Select(IsNaN(x), V(kNaN), x);
  } else {
    return x;
  }
}

template <class T>
  requires std::is_arithmetic_v<T>
TREEFOLD_INLINE AccumulatorOf<T> Widen(T x) {
  return x;  // NOLINT(bugprone-signed-char-misuse): int8_t is a number.
}

TREEFOLD_INLINE int64_t Widen(Bool x) { return x.byte != 0 ? 1 : 0; }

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
// Integers wrap.
template <class T>
TREEFOLD_INLINE T Narrow(AccumulatorOf<T> x) {
  if constexpr (std::is_same_v<T, Bool>) {
    return {x != 0};
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(x);
  } else if constexpr (std::is_floating_point_v<T>) {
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

// What `dtype` does to an element. A 16-bit float is reached through float32.
// A float becomes an integer by way of int64: it is truncated, held to that
// range, and 0 if it is NaN.
template <class To, class From>
TREEFOLD_INLINE To Convert(From element) {
  using Wide = AccumulatorOf<To>;
  const AccumulatorOf<From> x = Widen(element);
  if constexpr (std::is_same_v<To, Bool>) {
    return {x != 0};
  } else if constexpr (kIsInteger<To> && !kIsInteger<From>) {
    return static_cast<To>(x >= 0x1p63F    ? INT64_MAX
                           : x <= -0x1p63F ? INT64_MIN
                           : IsNaN(x)      ? 0
                                           : static_cast<int64_t>(x));
  } else {
    return Narrow<To>(static_cast<Wide>(x));
  }
}

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_MATH_ELEMENTS_H_
