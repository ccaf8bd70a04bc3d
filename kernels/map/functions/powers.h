// Sqrt is that of math/lanes.h.

#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_POWERS_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_POWERS_H_

#include "kernels/inline.h"
#include "kernels/map/functions/exponentials.h"
#include "kernels/map/functions/logarithms.h"
#include "kernels/map/functions/two_floats.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

template <class V>
TREEFOLD_INLINE V Rsqrt(V x) {
  return V(1) / Sqrt(x);
}

// log2(x), to 2^-32 of its size: 2 atanh(u) / ln 2, where u = (m - 1) / (m +
// 1).
template <class V>
TREEFOLD_INLINE TwoFloats<V> PreciseLog2(LogParts<V> x) {
  constexpr float kLinear = 2 * kLog2E<V>;
  constexpr float kCubic = 0x1.ec709ep-1F;
  const V f = x.m - V(1);
  const V inverse = V(1) / (x.m + V(1));
  const V u = f * inverse;
  const V u_low = Fma(-u, f, Fma(V(-2), u, f)) * inverse;

  const auto [z, z_low] = ExactProduct(u, u);
  const auto [slope, slope_low] = ProductOnto(z, V(kCubic), V(kLinear));
  const V higher_terms = Polynomial(z, -0x1.762e5ap-26F, 0x1.277768p-1F,
                                    0x1.a595d6p-2F, 0x1.5c6e5ap-2F);
  const V slope_rest =
      Fma(z, higher_terms, Fma(z_low, V(kCubic), slope_low + V(2 * kLog2ELow)));

  const auto [high, low] = ProductOnto(u, slope, x.k);
  return {high,
          Fma(u, slope_rest, Fma(u_low, Fma(z, V(kLinear), V(kLinear)), low))};
}

// Its error before the last rounding is so small that ordinary powers which
// float32 has, such as 10^4, are exact.
template <class V>
TREEFOLD_INLINE V PreciseExp2(TwoFloats<V> x) {
  const auto [high, low] = HeldWithin(x, kExp2Limit);
  const V n = NearestInteger(high + low);
  const V r = (high - n) + low;
  const V r_low = ((high - n) - r) + low;
  const auto [linear, linear_low] = ProductOnto(r, V(kLn2High<V>), V(1));
  const V rest = Fma(r * r, Exp2Curvature(r),
                     Fma(r_low * V(kLn2High<V>), linear, linear_low));
  return Scale(linear + rest, n);
}

// Infinities count as integers.
template <class V>
TREEFOLD_INLINE MaskOf<V> IsInteger(V x) {
  const V a = Abs(x);
  return a >= V(0x1p23F) || (a + V(0x1p23F)) - V(0x1p23F) == a;
}

// The rules of C's Annex F. `power` is |x|^y, if both are finite and x is not
// 0.
template <class V>
TREEFOLD_INLINE V PowAtEdges(V x, V y, V power) {
  const V a = Abs(x);
  const auto is_ordinary = a > V(0) && a < V(kInfinity);
  const auto grows = (a > V(1) && y > V(0)) || (a < V(1) && y < V(0));
  power = Select(is_ordinary, power, Select(grows, V(kInfinity), V(0)));
  power = Select(a == V(1), V(1), power);
  const auto is_integer = IsInteger(y);
  const auto is_odd = is_integer && !IsInteger(y * V(0.5));
  power = Select(is_odd, CopySign(power, x), power);
  const auto has_no_value =
      IsNaN(x) || IsNaN(y) || (is_ordinary && x < V(0) && !is_integer);
  return Select(x == V(1) || y == V(0), V(1),
                Select(has_no_value, V(kNaN), power));
}

template <class V>
TREEFOLD_INLINE V Pow(V x, V y) {
  const TwoFloats<V> log2 = PreciseLog2(SplitForLog(Abs(x)));
  const V power = PreciseExp2(Times(y, log2));
  if (AllLanes(IsPositiveNormal(x) && IsFinite(y))) [[likely]]
    return power;
  return PowAtEdges(x, y, power);
}

template <class V>
TREEFOLD_INLINE V IntegerPower(V x, V exponent) {
  const float n = FirstLane(exponent);
  if (n == 2) return x * x;
  if (n == 3) return x * x * x;
  if (n == 4) return (x * x) * (x * x);
  if (n == 1) return x;
  if (n == -1) return V(1) / x;
  // x * x may be out of range where its reciprocal is not.
  if (n == -2) return V(1) / x / x;
  if (n == -3) return V(1) / x / x / x;
  return Pow(x, exponent);
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_POWERS_H_
