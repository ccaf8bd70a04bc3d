// The vocabulary that every op's arithmetic is written in, for a type V of
// lanes. Here V is a plain number, as in a CUDA thread. The CPU targets
// overload the same names for vectors. V also has + - * /, comparisons, && ||
// and ! on masks, V(x) for a constant, and + and == on positions. IEEE 754
// defines each result exactly. A lane holds a float, double, int64_t or
// uint64_t; integers wrap.

#ifndef TREEFOLD_KERNELS_MATH_LANES_H_
#define TREEFOLD_KERNELS_MATH_LANES_H_

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/inline.h"

namespace treefold {

// A vector type names its own Scalar, Mask and Index.
template <class V>
struct LaneTypes {
  using Scalar = typename V::Scalar;
  using Mask = typename V::Mask;
  using Index = typename V::Index;
};

template <class T>
  requires std::is_arithmetic_v<T>
struct LaneTypes<T> {
  using Scalar = T;
  using Mask = bool;
  using Index = int64_t;
};

template <class V>
using ScalarOf = typename LaneTypes<V>::Scalar;
template <class V>
using MaskOf = typename LaneTypes<V>::Mask;
template <class V>
using IndexOf = typename LaneTypes<V>::Index;

template <class V>
inline constexpr bool kIsFloat = std::is_floating_point_v<ScalarOf<V>>;
template <class V>
inline constexpr bool kIsFloat32 = std::is_same_v<ScalarOf<V>, float>;

template <std::floating_point T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <std::floating_point T>
inline constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

template <class T>
  requires std::is_arithmetic_v<T>
TREEFOLD_INLINE T Select(bool mask, T yes, T no) {
  return mask ? yes : no;
}

TREEFOLD_INLINE bool AnyLane(bool mask) { return mask; }

template <std::floating_point T>
TREEFOLD_INLINE T Abs(T x) {
  return std::fabs(x);
}

// a * b + c, rounded once.
template <std::floating_point T>
TREEFOLD_INLINE T Fma(T a, T b, T c) {
  return std::fma(a, b, c);
}

template <std::floating_point T>
TREEFOLD_INLINE T Sqrt(T x) {
  return std::sqrt(x);
}

template <class T>
  requires std::is_arithmetic_v<T>
TREEFOLD_INLINE bool IsNaN(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

template <class V>
TREEFOLD_INLINE MaskOf<V> IsFinite(V x) {
  return Abs(x) < V(kInfinity);
}

// Some NaN if either is NaN. +0 is above -0.
template <std::floating_point T>
TREEFOLD_INLINE T MaxOrNaN(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (kIsFloat32<T>) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  }
#endif
  return (b > a || IsNaN(b) || (b == a && std::signbit(a))) ? b : a;
}

template <std::floating_point T>
TREEFOLD_INLINE T MinOrNaN(T a, T b) {
  return -MaxOrNaN(-a, -b);
}

template <std::integral T>
TREEFOLD_INLINE T MaxOrNaN(T a, T b) {
  return b > a ? b : a;
}

template <std::integral T>
TREEFOLD_INLINE T MinOrNaN(T a, T b) {
  return b < a ? b : a;
}

// Whether they are equal, or both NaN.
template <class V>
TREEFOLD_INLINE MaskOf<V> IsSame(V a, V b) {
  return a == b || (IsNaN(a) && IsNaN(b));
}

// floor(log2(x)) of a positive normal x.
template <std::floating_point T>
TREEFOLD_INLINE T Exponent(T x) {
  const auto biased =
      static_cast<int>(std::bit_cast<BitsOf<T>>(x) >> kMantissaBits<T>);
  return static_cast<T>(biased - std::numeric_limits<T>::max_exponent + 1);
}

// Adding this rounds a small number to an integer, and leaves that integer in
// the sum's low bits.
template <class V>
inline constexpr ScalarOf<V> kIntegerCarrier =
    kIsFloat32<V> ? 0x1.8p23 : 0x1.8p52;

// x * 2^n, where carried_n is kIntegerCarrier + n. Both x and the result must
// be normal: this only adds to the exponent's bits.
template <std::floating_point T>
TREEFOLD_INLINE T AddToExponent(T x, T carried_n) {
  using Bits = BitsOf<T>;
  return std::bit_cast<T>(std::bit_cast<Bits>(x) +
                          (std::bit_cast<Bits>(carried_n) << kMantissaBits<T>));
}

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_MATH_LANES_H_
