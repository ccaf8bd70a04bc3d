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

// sigmoid(x), which is raised unless x is positive. `raised` is that of
// exp(-|x|).
template <class V>
TREEFOLD_INLINE V RaisedSigmoid(MaskOf<V> is_positive, V raised) {
  return Select(is_positive, V(1), raised) / Fma(raised, V(kLower), V(1));
}

// What undoes that.
template <class V>
TREEFOLD_INLINE V Lowering(V x) {
  return Select(x > V(0), V(1), V(kLower));
}

template <class V>
TREEFOLD_INLINE V Sigmoid(V x) {
  return RaisedSigmoid(x > V(0), RaisedExp<V>(TailOf(x)).value()) * Lowering(x);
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
  return {gradient * (RaisedSigmoid(gate > V(0), raised) * Lowering(gate)),
          gradient * (x * slope)};
}

// x * sigmoid(t), for a t with the sign of x, from the raised exp(-|t|).
template <class V>
TREEFOLD_INLINE V GatedBySigmoid(V x, V raised) {
  return x * RaisedSigmoid(x > V(0), raised) * Lowering(x);
}

// Its derivative at x <= 0, where y = x dt/dx: s (1 + y (1 - s)), with s the
// sigmoid. It is expanded so that far from 0, few roundings reach the result.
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

// This GELU is x * sigmoid(t), where t = x (kLinear + kCubic x^2). Here x is
// -|x|.
template <class V>
struct GeluTanhTail {
  // 2 sqrt(2 / pi), and 0.044715 times that.
  static constexpr float kLinear = 0x1.988454p+0F;
  static constexpr float kCubic = 0x1.2444f2p-4F;

  // The limit is where t reaches kRaisedExpFloor.
  TREEFOLD_INLINE explicit GeluTanhTail(V input)
      : x(AtLeast(-Abs(input), V(-11.68F))) {
    // A first part with few bits, as ProductOnto needs.
    constexpr float kLinearHigh = 0x1.98846p+0F;
    constexpr float kLinearLow = -0x1.985794p-21F;
    constexpr float kCubicLow = 0x1.49b16ap-29F;
    const auto [z, z_low] = ExactProduct(x, x);
    const auto [high, low] = ProductOnto(z, V(kCubic), V(kLinearHigh));
    t = Times(x, {high, low + Fma(z_low, V(kCubic),
                                  Fma(z, V(kCubicLow), V(kLinearLow)))});
  }

  V x;
  TwoFloats<V> t;
};

template <class V>
TREEFOLD_INLINE V GeluTanh(V x) {
  return GatedBySigmoid(x, RaisedExp<V>(GeluTanhTail<V>(x).t).value());
}

template <class V>
TREEFOLD_INLINE V GeluTanhBackward(V gradient, V x) {
  const GeluTanhTail<V> tail(x);
  // x dt/dx = 3 t - 2 kLinear x.
  const V one_plus_y =
      Fma(V(3), tail.t.high,
          Fma(V(3), tail.t.low, Fma(V(-2 * tail.kLinear), tail.x, V(1))));
  return gradient *
         MirroredSlope(x, GatedTailSlope(one_plus_y - V(1), one_plus_y,
                                         RaisedExp<V>(tail.t).value()));
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_LOGISTIC_H_
