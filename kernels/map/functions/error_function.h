// erf, erfc, and the GELU that is defined by them.

#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_ERROR_FUNCTION_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_ERROR_FUNCTION_H_

#include "kernels/inline.h"
#include "kernels/map/functions/exponentials.h"
#include "kernels/map/functions/raised_exp.h"
#include "kernels/map/functions/two_floats.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

template <class V>
TREEFOLD_INLINE V Erf(V x) {
  const V a = AtMost(Abs(x), V(4));  // From there on it rounds to 1.
  const V near_zero =
      Fma(a,
          Polynomial(a * a, 0x1.06eba8p-3F, -0x1.81273ep-2F, 0x1.ce2ce6p-4F,
                     -0x1.b7f71ap-6F, 0x1.53f224p-8F, -0x1.a3515ep-11F,
                     0x1.4771fcp-14F),
          a);
  // The fourth root of erfc is smooth enough for a polynomial, which saves an
  // exp.
  const V root =
      Polynomial(a - V(1), 0x1.427126p-1F, -0x1.a97502p-2F, 0x1.1b6488p-8F,
                 0x1.a03bfap-5F, -0x1.e8aebcp-9F, -0x1.67f916p-8F,
                 0x1.5c46ecp-10F, 0x1.6b7be6p-16F, -0x1.a33500p-16F);
  const V square = root * root;
  return CopySign(Select(a < V(1), near_zero, Fma(-square, square, V(1))), x);
}

// The variable of the polynomials below, which maps a >= 0 into [0, 1).
template <class V>
TREEFOLD_INLINE V Compressed(V a) {
  return a / (a + V(2));
}

// erfc(a) = exp(g - a^2) / (1 + a), where g is small and smooth.
template <class V>
TREEFOLD_INLINE V Erfc(V x) {
  const V a = AtMost(Abs(x), V(10.1F));  // From there on it rounds to 0.
  const V s = Compressed(a);
  const V higher_terms =
      Polynomial(s, -0x1.9b3cb2p-1F, 0x1.fa0a72p-2F, -0x1.b141a6p-5F,
                 0x1.f67be8p-3F, -0x1.df2e9cp-3F, 0x1.7123b8p-3F,
                 -0x1.d36c94p-2F, 0x1.d0226ep-2F, -0x1.232aaap-3F);
  const TwoFloats<V> g_over_s =
      ProductOnto(s, higher_terms, V(-0x1.06ebe4p-2F));
  const TwoFloats<V> square = ExactProduct(-a, a);
  TwoFloats<V> exponent = ProductOnto(s, g_over_s.high, square.high);
  // The exponent also makes up for the roundings of both quotients. dg/ds is
  // about -1/2.
  const V inverse = V(1) / (V(1) + a);
  const V inverse_error = Fma(-inverse, a, V(1) - inverse);
  const V s_error = Fma(-s, a, Fma(V(-2), s, a)) * inverse;
  exponent.low = exponent.low + Fma(s, g_over_s.low, square.low) +
                 Fma(V(-0.5), s_error, inverse_error);
  const V tail = RaisedExp<V>(exponent).Times(inverse) * V(kLower);
  return Select(x < V(0), V(2) - tail, tail);
}

// gelu(-a) = -a 2^t, and gelu(a) is a more. t is fitted for the absolute error,
// which halves the work. Where 1 + erf cancels, it is still within 1.2% down to
// x = -6.
template <class V>
TREEFOLD_INLINE V Gelu(V x) {
  const V a = AtMost(Abs(x), V(10.583F));  // There t is -127, which gives 0.
  const V t = Polynomial(a, -1.0F, -0x1.26aee6p+0F, -0x1.d63744p-2F,
                         -0x1.ae7a14p-5F, 0x1.d51f9ap-8F, -0x1.d7c0f6p-13F,
                         -0x1.2c179cp-13F, 0x1.e41da0p-16F, -0x1.eb61eep-20F);
  const V carried = t + V(kExponentCarrier);
  const V tail =
      Exp2NearZero(t - (carried - V(kExponentCarrier))) * PowerOfTwo(carried);
  // A product, so that -inf gives NaN, as in torch.
  return Fma(-a, tail, x * Select(x > V(0), V(1), V(0)));
}

// gelu'(-a) = exp(-a^2 / 2) (ratio - a / sqrt(2 pi)), where `ratio` is the
// normal distribution's tail beyond a, divided by that exponential.
template <class V>
TREEFOLD_INLINE V GeluBackward(V gradient, V x) {
  const V a = AtMost(Abs(x), V(14.6F));  // From there on the tail is 0.
  const V ratio = Polynomial(Compressed(a), 0.5F, -0x1.98848ep-1F,
                             0x1.9e1974p-3F, 0x1.18822cp-3F, 0x1.53fef8p-6F,
                             -0x1.38a380p-4F, 0x1.674092p-4F, -0x1.651730p-3F,
                             0x1.0e61f4p-3F, -0x1.fc8ed6p-6F);
  const V tail = RaisedExp<V>(ExactProduct(V(-0.5) * a, a))
                     .Times(Fma(a, V(-0x1.988454p-2F), ratio));
  return gradient * MirroredSlope(x, tail * V(kLower));
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_ERROR_FUNCTION_H_
