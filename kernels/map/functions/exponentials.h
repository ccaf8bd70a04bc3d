#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_EXPONENTIALS_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_EXPONENTIALS_H_

#include "kernels/inline.h"
#include "kernels/map/functions/two_floats.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

// exp has overflowed at the first, and rounds to 0 at the second.
inline constexpr float kExpOverflow = 89;
inline constexpr float kExpUnderflow = -kExpDepth<float>;

// The integer nearest to x / ln 2.
template <class V>
TREEFOLD_INLINE V NearestLog2OfExp(V x) {
  return CarriedLog2OfExp(x, V(kIntegerCarrier<V>)) - V(kIntegerCarrier<V>);
}

// The integer nearest to x, for |x| under 2^22.
template <class V>
TREEFOLD_INLINE V NearestInteger(V x) {
  return (x + V(kIntegerCarrier<V>)) - V(kIntegerCarrier<V>);
}

template <class V>
TREEFOLD_INLINE V Exp(V x) {
  x = Clamp(x, V(kExpUnderflow), V(kExpOverflow));
  const V n = NearestLog2OfExp(x);
  const V r = LessLn2Times(x, n);
  return Scale(Fma(ExpSlope(r), r, V(1)), n);
}

template <class V>
TREEFOLD_INLINE V Exp(TwoFloats<V> x) {
  x = HeldWithin(x, -kExpUnderflow);
  const V n = NearestLog2OfExp(x.high);
  const V r = LessLn2Times(x, n);
  return Scale(Fma(ExpSlope(r), r, V(1)), n);
}

// Beyond this power of two, in either direction, a result is 0 or infinite.
inline constexpr float kExp2Limit = 160;

// (2^r - 1 - r ln 2) / r^2, for |r| up to 1/2.
template <class V>
TREEFOLD_INLINE V Exp2Curvature(V r) {
  return Polynomial(r, 0x1.ebfbdcp-3F, 0x1.c6af7ap-5F, 0x1.3b2dd4p-7F,
                    0x1.5f0952p-10F, 0x1.4178a4p-13F);
}

// 2^r, for such an r.
template <class V>
TREEFOLD_INLINE V Exp2NearZero(V r) {
  return Fma(Fma(Exp2Curvature(r), r, V(kLn2High<V>)), r, V(1));
}

template <class V>
TREEFOLD_INLINE V Exp2(V x) {
  x = Clamp(x, V(-kExp2Limit), V(kExp2Limit));
  const V n = NearestInteger(x);
  return Scale(Exp2NearZero(x - n), n);
}

template <class V>
TREEFOLD_INLINE V Expm1(V x) {
  // Under -18 the result rounds to -1.
  const V held = Clamp(x, V(-18), V(kExpOverflow));
  const V n = NearestLog2OfExp(held);
  const V r = LessLn2Times(held, n);
  const V expm1_r =
      Fma(r * r,
          Polynomial(r, 0x1.fffffep-2F, 0x1.5554b4p-3F, 0x1.5556f2p-5F,
                     0x1.122544p-7F, 0x1.6b9c54p-10F),
          r);
  // 2^n (expm1(r) + 1 - 2^-n), since 2^n alone may overflow.
  const V one_scaled = PowerOfTwo(V(kExponentCarrier) - AtMost(n, V(64)));
  return CopySign(Scale(expm1_r + (V(1) - one_scaled), n), x);
}

template <class V>
TREEFOLD_INLINE V Tanh(V x) {
  const V a = AtMost(Abs(x), V(10));  // From there on it rounds to 1.
  const V z = a * a;
  const V near_zero =
      Fma(a * z,
          Polynomial(z, -0x1.555532p-2F, 0x1.1106f8p-3F, -0x1.b83610p-5F,
                     0x1.51fc4ep-6F, -0x1.751f1ap-8F),
          a);
  const V exp = ExtendedExp(a + a, V(kIntegerCarrier<V>));
  return CopySign(Select(a > V(0.625), V(1) - V(2) / (exp + V(1)), near_zero),
                  x);
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_EXPONENTIALS_H_
