// The sigmoid, and the activations that are gated by it.

#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_LOGISTIC_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_LOGISTIC_H_

#include <array>

#include "kernels/inline.h"
#include "kernels/map/functions/raised_exp.h"
#include "kernels/map/functions/two_floats.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

// Where x is not positive, the functions below carry a factor of exp(x), which
// is raised. This lowers their result.
template <class V>
TREEFOLD_INLINE V Lowering(V x) {
  return Select(x > V(0), V(1), V(kLower));
}

// sigmoid(x) / Lowering(x). Here and below, `raised` is exp(-|x|) * 2^64.
template <class V>
TREEFOLD_INLINE V RaisedSigmoid(V x, V raised) {
  return Select(x > V(0), V(1), raised) / Fma(raised, V(kLower), V(1));
}

template <class V>
TREEFOLD_INLINE V SigmoidFromTail(V x, V raised) {
  return RaisedSigmoid(x, raised) * Lowering(x);
}

template <class V>
TREEFOLD_INLINE V Sigmoid(V x) {
  return SigmoidFromTail(x, RaisedExp<V>(TailOf(x)).value());
}

template <class V>
TREEFOLD_INLINE V Glu(V x, V gate) {
  return x * Sigmoid(gate);
}

template <class V>
TREEFOLD_INLINE std::array<V, 2> GluBackward(V gradient, V x, V gate) {
  const V raised = RaisedExp<V>(TailOf(gate)).value();
  const V e = raised * V(kLower);
  const V slope = e / Fma(e, e + V(2), V(1));
  return {gradient * SigmoidFromTail(gate, raised), gradient * (x * slope)};
}

// x * sigmoid(t), for a t with the sign of x, from the raised exp(-|t|).
template <class V>
TREEFOLD_INLINE V GatedBySigmoid(V x, V raised) {
  return x * RaisedSigmoid(x, raised) * Lowering(x);
}

// The derivative of x * sigmoid(t) where x <= 0. It is s (1 + y (1 - s)), with
// s = sigmoid(t) and y = x dt/dx. Here exp(t) is factored out, so that far from
// 0, the roundings in s count for little.
template <class V>
TREEFOLD_INLINE V GatedTailSlope(V y, V one_plus_y, V raised) {
  const V e = raised * V(kLower);
  const V s = e / (V(1) + e);
  return raised * Fma(-s, Fma(y, V(2) - s, V(1)), one_plus_y) * V(kLower);
}

template <class V>
TREEFOLD_INLINE V Silu(V x) {
  return GatedBySigmoid(x, RaisedExp<V>(TailOf(x)).value());
}

template <class V>
TREEFOLD_INLINE V SiluBackward(V gradient, V x) {
  const V t = TailOf(x);
  return gradient *
         MirroredSlope(x, GatedTailSlope(t, V(1) + t, RaisedExp<V>(t).value()));
}

// The GELU with tanh is x * sigmoid(t), where t = x (linear + cubic x^2). These
// are 2 sqrt(2 / pi), whose high part is short enough for ProductOnto, and
// 0.044715 times that.
inline constexpr float kGeluLinearHigh = 0x1.98846p+0F;
inline constexpr float kGeluLinearLow = -0x1.985794p-21F;
inline constexpr float kGeluCubicHigh = 0x1.2444f2p-4F;
inline constexpr float kGeluCubicLow = 0x1.49b16ap-29F;

// -|x|, down to where t reaches kRaisedExpFloor.
template <class V>
TREEFOLD_INLINE V GeluTanhTailOf(V x) {
  return AtLeast(-Abs(x), V(-11.68F));
}

template <class V>
TREEFOLD_INLINE TwoFloats<V> GeluTanhLogit(V x) {
  const auto [z, z_low] = ExactProduct(x, x);
  const auto [high, low] =
      ProductOnto(z, V(kGeluCubicHigh), V(kGeluLinearHigh));
  const V rest = Fma(z, V(kGeluCubicLow), V(kGeluLinearLow));
  return Times(x, {high, low + Fma(z_low, V(kGeluCubicHigh), rest)});
}

template <class V>
TREEFOLD_INLINE V GeluTanh(V x) {
  return GatedBySigmoid(x,
                        RaisedExp<V>(GeluTanhLogit(GeluTanhTailOf(x))).value());
}

template <class V>
TREEFOLD_INLINE V GeluTanhBackward(V gradient, V x) {
  const V tail = GeluTanhTailOf(x);
  const TwoFloats<V> t = GeluTanhLogit(tail);
  // x dt/dx = 3 t - 2 linear x.
  const TwoFloats<V> line =
      Times(tail, {V(-2 * kGeluLinearHigh), V(-2 * kGeluLinearLow)});
  const V y = Fma(V(3), t.high, line.high);
  const V y_low = Fma(V(3), t.low, line.low);
  return gradient *
         MirroredSlope(x, GatedTailSlope(y + y_low, (V(1) + y) + y_low,
                                         RaisedExp<V>(t).value()));
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_LOGISTIC_H_
