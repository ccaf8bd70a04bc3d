// Numbers of about twice float32's precision, for the arguments of exp: it
// turns their absolute error into a relative one.

#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_TWO_FLOATS_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_TWO_FLOATS_H_

#include "kernels/inline.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

// high + low, where low is much the smaller.
template <class V>
struct TwoFloats {
  V high;
  V low;
};

template <class V>
TREEFOLD_INLINE TwoFloats<V> ExactProduct(V a, V b) {
  const V high = a * b;
  return {high, Fma(a, b, -high)};
}

// a * b + c. It is as precise as two floats if c - high is exact, as it is
// where c is much the larger term.
template <class V>
TREEFOLD_INLINE TwoFloats<V> ProductOnto(V a, V b, V c) {
  const V high = Fma(a, b, c);
  return {high, Fma(a, b, c - high)};
}

template <class V>
TREEFOLD_INLINE TwoFloats<V> Times(V a, TwoFloats<V> b) {
  const TwoFloats<V> product = ExactProduct(a, b.high);
  return {product.high, Fma(a, b.low, product.low)};
}

using treefold::LessLn2Times;

// x - n ln 2.
template <class V>
TREEFOLD_INLINE V LessLn2Times(TwoFloats<V> x, V n) {
  return Fma(n, V(-kLn2High<V>), x.high) + Fma(n, V(-kLn2Low<V>), x.low);
}

// Drops the low part of a number beyond the limit, which may be huge or NaN.
template <class V>
TREEFOLD_INLINE TwoFloats<V> HeldWithin(TwoFloats<V> x, float limit) {
  const V high = Clamp(x.high, V(-limit), V(limit));
  return {high, Select(high == x.high, x.low, V(0))};
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_TWO_FLOATS_H_
