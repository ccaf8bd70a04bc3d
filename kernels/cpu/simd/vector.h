// The vocabulary of math/lanes.h on Highway's vectors.
//
// All of simd/ is compiled once for each target, with that target's flags, in
// the namespace that TREEFOLD_TARGET names. The portable target has one lane.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_VECTOR_H_
#define TREEFOLD_KERNELS_CPU_SIMD_VECTOR_H_

#include <concepts>
#include <cstdint>
#include <limits>

#include "hwy/highway.h"
#include "kernels/math/lanes.h"

// Marks a routine: a loop that the driver or another routine calls. All that it
// uses is inlined into it, except for other routines. Some take their Panel by
// value, so that the compiler can keep its fields in registers across stores.
#define TREEFOLD_ROUTINE [[gnu::flatten, gnu::noinline]]

namespace treefold::cpu::TREEFOLD_TARGET {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;

template <class T>
inline constexpr int kLanes = hn::MaxLanes(Tag<T>());

template <class T>
struct LaneMask {
  friend LaneMask operator&&(LaneMask a, LaneMask b) {
    return {hn::And(a.raw, b.raw)};
  }
  friend LaneMask operator||(LaneMask a, LaneMask b) {
    return {hn::Or(a.raw, b.raw)};
  }
  friend LaneMask operator!(LaneMask a) { return {hn::Not(a.raw)}; }
  friend bool AnyLane(LaneMask a) { return !hn::AllFalse(Tag<T>(), a.raw); }

  hn::Mask<Tag<T>> raw;
};

// Integers as wide as T, so that they share its masks and shuffles.
template <class T>
struct Positions {
  using Scalar = hwy::MakeSigned<T>;
  using D = Tag<Scalar>;

  Positions() = default;
  explicit Positions(hn::Vec<D> lanes) : raw(lanes) {}
  explicit Positions(int64_t all)
      : raw(hn::Set(D(), static_cast<Scalar>(all))) {}

  // first, first + 1, and so on.
  static Positions From(int64_t first) {
    return Positions(hn::Iota(D(), 0)) + Positions(first);
  }

  friend Positions operator+(Positions a, Positions b) {
    return Positions(hn::Add(a.raw, b.raw));
  }
  friend LaneMask<T> operator==(Positions a, Positions b) {
    return {hn::RebindMask(Tag<T>(), hn::Eq(a.raw, b.raw))};
  }
  friend Positions Select(LaneMask<T> mask, Positions yes, Positions no) {
    return Positions(
        hn::IfThenElse(hn::RebindMask(D(), mask.raw), yes.raw, no.raw));
  }

  hn::Vec<D> raw;
};

template <class T>
struct Vector {
  using Scalar = T;
  using Mask = LaneMask<T>;
  using Index = Positions<T>;
  using D = Tag<T>;
  using V = Vector;

  Vector() = default;
  explicit Vector(hn::Vec<D> lanes) : raw(lanes) {}
  explicit Vector(T all) : raw(hn::Set(D(), all)) {}

  friend V operator+(V a, V b) { return V(hn::Add(a.raw, b.raw)); }
  friend V operator-(V a, V b) { return V(hn::Sub(a.raw, b.raw)); }
  friend V operator*(V a, V b) { return V(hn::Mul(a.raw, b.raw)); }
  friend V operator/(V a, V b) { return V(hn::Div(a.raw, b.raw)); }
  friend V operator-(V a) { return V(hn::Neg(a.raw)); }

  friend Mask operator==(V a, V b) { return {hn::Eq(a.raw, b.raw)}; }
  friend Mask operator!=(V a, V b) { return !(a == b); }
  friend Mask operator<(V a, V b) { return {hn::Lt(a.raw, b.raw)}; }
  friend Mask operator<=(V a, V b) { return {hn::Le(a.raw, b.raw)}; }
  friend Mask operator>(V a, V b) { return b < a; }
  friend Mask operator>=(V a, V b) { return b <= a; }

  friend Mask IsNaN([[maybe_unused]] V x) {
    if constexpr (kIsFloat<T>) {
      return {hn::IsNaN(x.raw)};
    } else {
      return {hn::MaskFalse(D())};
    }
  }
  friend V Sqrt(V x) { return V(hn::Sqrt(x.raw)); }
  friend V Abs(V x) { return V(hn::Abs(x.raw)); }

  friend V Select(Mask mask, V yes, V no) {
    return V(hn::IfThenElse(mask.raw, yes.raw, no.raw));
  }

  friend V Exponent(V x) {
    auto biased = hn::ShiftRight<kMantissaBits<T>>(x.bits());
    return V(hn::ConvertTo(D(), biased)) -
           V(std::numeric_limits<T>::max_exponent - 1);
  }

  friend V AddToExponent(V x, V carried_n) {
    auto step = hn::ShiftLeft<kMantissaBits<T>>(carried_n.bits());
    return V(hn::BitCast(D(), hn::Add(x.bits(), step)));
  }

  auto bits() const { return hn::BitCast(typename Index::D(), raw); }

  hn::Vec<D> raw;
};

template <std::integral T>
Vector<T> MaxOrNaN(Vector<T> a, Vector<T> b) {
  return Vector<T>(hn::Max(a.raw, b.raw));
}

template <std::integral T>
Vector<T> MinOrNaN(Vector<T> a, Vector<T> b) {
  return Vector<T>(hn::Min(a.raw, b.raw));
}

// Highway leaves the rounding of MulAdd, and what Min and Max make of NaN and
// of zeros, to the target.
#if HWY_TARGET == HWY_SCALAR

template <std::floating_point T>
Vector<T> Fma(Vector<T> a, Vector<T> b, Vector<T> c) {
  return Vector<T>(treefold::Fma(a.raw.raw, b.raw.raw, c.raw.raw));
}

template <std::floating_point T>
Vector<T> MaxOrNaN(Vector<T> a, Vector<T> b) {
  return Vector<T>(treefold::MaxOrNaN(a.raw.raw, b.raw.raw));
}

template <std::floating_point T>
Vector<T> MinOrNaN(Vector<T> a, Vector<T> b) {
  return Vector<T>(treefold::MinOrNaN(a.raw.raw, b.raw.raw));
}

#else

static_assert(HWY_NATIVE_FMA);

template <std::floating_point T>
Vector<T> Fma(Vector<T> a, Vector<T> b, Vector<T> c) {
  return Vector<T>(hn::MulAdd(a.raw, b.raw, c.raw));
}

#if HWY_ARCH_X86

// x86's min and max return the second operand if either is NaN or both are
// zero. Taking both orders and merging their bits keeps any NaN, and the right
// zero.
template <std::floating_point T>
Vector<T> MinOrNaN(Vector<T> a, Vector<T> b) {
  return Vector<T>(hn::Or(hn::Min(a.raw, b.raw), hn::Min(b.raw, a.raw)));
}

template <std::floating_point T>
Vector<T> MaxOrNaN(Vector<T> a, Vector<T> b) {
  auto one = Vector<T>(hn::Max(a.raw, b.raw)).bits();
  auto other = Vector<T>(hn::Max(b.raw, a.raw)).bits();
  auto sign = Vector<T>(-0.0F).bits();
  // Any bit that either has, but the sign only if both do.
  return Vector<T>(hn::BitCast(
      Tag<T>(),
      hn::BitwiseIfThenElse(hn::Xor(one, other), hn::Not(sign), one)));
}

#else

template <std::floating_point T>
Vector<T> MaxOrNaN(Vector<T> a, Vector<T> b) {
  if constexpr (kIsFloat32<T>) {
    return Vector<T>(hn::Vec128<T>(vmaxq_f32(a.raw.raw, b.raw.raw)));
  } else {
    return Vector<T>(hn::Vec128<T>(vmaxq_f64(a.raw.raw, b.raw.raw)));
  }
}

template <std::floating_point T>
Vector<T> MinOrNaN(Vector<T> a, Vector<T> b) {
  if constexpr (kIsFloat32<T>) {
    return Vector<T>(hn::Vec128<T>(vminq_f32(a.raw.raw, b.raw.raw)));
  } else {
    return Vector<T>(hn::Vec128<T>(vminq_f64(a.raw.raw, b.raw.raw)));
  }
}

#endif  // HWY_ARCH_X86
#endif  // HWY_TARGET == HWY_SCALAR

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_VECTOR_H_
