// exp for the tails of activations, which multiply or divide it further. It is
// raised by 2^64, so that it keeps all its bits until the last step lowers it.

#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_RAISED_EXP_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_RAISED_EXP_H_

#include "kernels/inline.h"
#include "kernels/map/functions/two_floats.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

inline constexpr float kLower = 0x1p-64F;

// Here the exponent field of a raised exp is 0, and so is its value.
inline constexpr float kRaisedExpFloor = -132.5F;

// exp(x) * 2^64, for x from kRaisedExpFloor to 40.
template <class V>
class RaisedExp {
 public:
  TREEFOLD_INLINE explicit RaisedExp(V x)
      : carried_(CarriedLog2OfExp(x, V(kCarrier))) {
    r_ = LessLn2Times(x, carried_ - V(kCarrier));
  }

  TREEFOLD_INLINE explicit RaisedExp(TwoFloats<V> x)
      : carried_(CarriedLog2OfExp(x.high, V(kCarrier))) {
    r_ = LessLn2Times(x, carried_ - V(kCarrier));
  }

  TREEFOLD_INLINE V value() const {
    return Fma(ExpSlope(r_), r_, V(1)) * PowerOfTwo(carried_);
  }

  // factor * value(), with one rounding fewer.
  TREEFOLD_INLINE V Times(V factor) const {
    const V scaled = factor * PowerOfTwo(carried_);
    return Fma(ExpSlope(r_) * r_, scaled, scaled);
  }

 private:
  static constexpr float kCarrier = kExponentCarrier + 64;

  V carried_;
  V r_;
};

// -|x|, down to kRaisedExpFloor.
template <class V>
TREEFOLD_INLINE V TailOf(V x) {
  return AtLeast(-Abs(x), V(kRaisedExpFloor));
}

template <class V>
TREEFOLD_INLINE TwoFloats<V> TailOf(TwoFloats<V> x) {
  const auto [high, low] = HeldWithin(x, -kRaisedExpFloor);
  return {-Abs(high), Select(high > V(0), -low, low)};
}

// f'(x) from f'(-|x|), if f(x) - f(-x) = x. As in torch, an infinite x gives
// NaN.
template <class V>
TREEFOLD_INLINE V MirroredSlope(V x, V tail_slope) {
  return Fma(x, V(0), Select(x > V(0), V(1) - tail_slope, tail_slope));
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_RAISED_EXP_H_
