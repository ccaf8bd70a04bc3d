// log(1 + exp(x)), and the activations that are built on it.

#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_SOFTPLUS_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_SOFTPLUS_H_

#include "kernels/inline.h"
#include "kernels/map/functions/logistic.h"
#include "kernels/map/functions/raised_exp.h"
#include "kernels/map/functions/two_floats.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

// log(1 + exp(x)), from the raised exp(-|x|).
template <class V>
TREEFOLD_INLINE V LogOnePlusExp(V x, V raised) {
  const V e = raised * V(kLower);
  const V excess =
      e * Polynomial(e, -0x1.ffffd2p-2F, 0x1.554dd6p-2F, -0x1.ff24d2p-3F,
                     0x1.93521ep-3F, -0x1.3a5c74p-3F, 0x1.b514b4p-4F,
                     -0x1.d79cd8p-5F, 0x1.4a3620p-6F, -0x1.b1822ep-9F);
  return AtLeast(x, V(0)) + Fma(e, excess, e);
}

template <class V>
TREEFOLD_INLINE V LogSigmoid(V x) {
  return V(0) - LogOnePlusExp(-x, RaisedExp<V>(TailOf(x)).value());
}

template <class V>
TREEFOLD_INLINE V LogSigmoidBackward(V gradient, V x) {
  return gradient * Sigmoid(-x);
}

template <class V>
TREEFOLD_INLINE V Softplus(V x, V beta, V threshold) {
  const TwoFloats<V> t = ExactProduct(beta, x);
  return Select(t.high > threshold, x,
                LogOnePlusExp(t.high, RaisedExp<V>(TailOf(t)).value()) / beta);
}

template <class V>
TREEFOLD_INLINE V SoftplusBackward(V gradient, V x, V beta, V threshold) {
  const TwoFloats<V> t = ExactProduct(beta, x);
  const V sigmoid = SigmoidFromTail(t.high, RaisedExp<V>(TailOf(t)).value());
  return Select(t.high > threshold, gradient, gradient * sigmoid);
}

// With e = exp(-|x|), tanh(softplus(x)) is 1 - w for a positive x, and else
// e (1 - w). As w is at most 0.4, its errors count for little.
template <class V>
struct MishGate {
  TREEFOLD_INLINE explicit MishGate(V x) {
    const auto is_positive = x > V(0);
    const V raised = RaisedExp<V>(TailOf(x)).value();
    factor = Select(is_positive, V(1), raised);
    e = raised * V(kLower);
    const V e_and_square = Fma(e, e, e);
    denominator = e_and_square + Select(is_positive, V(0.5), e + V(2));
    w = Select(is_positive, e * e, e_and_square) / denominator;
  }

  V factor;  // 1, or the raised e.
  V e;
  V denominator;
  V w;
};

template <class V>
TREEFOLD_INLINE V Mish(V x) {
  const MishGate<V> gate(x);
  return x * Fma(-gate.factor, gate.w, gate.factor) * Lowering(x);
}

// The derivative is gate.factor * (1 - w + x v). For a positive x, v is
// `quotient`. Elsewhere v tends to 1, so it is taken as 1 - shortfall.
template <class V>
TREEFOLD_INLINE V MishBackward(V gradient, V x) {
  const auto is_positive = x > V(0);
  const MishGate<V> gate(x);
  const V e = gate.e;
  const V w = gate.w;
  const V quotient =
      Select(is_positive, Fma(w, e, w), e * e) / gate.denominator;
  const V tanh = Fma(-e, w, e);
  const V shortfall = Fma(-quotient, tanh, quotient) + tanh;
  const V slope = Select(is_positive, V(1), V(1) + x) +
                  Fma(x, Select(is_positive, quotient, -shortfall), -w);
  return gradient * (gate.factor * slope * Lowering(x));
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_SOFTPLUS_H_
