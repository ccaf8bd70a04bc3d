#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_ARITHMETIC_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_ARITHMETIC_H_

#include "kernels/inline.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

template <class V>
TREEFOLD_INLINE V Add(V x, V y, V alpha) {
  return Fma(alpha, y, x);
}

template <class V>
TREEFOLD_INLINE V AddThree(V x, V y, V z) {
  return (x + y) + z;
}

template <class V>
TREEFOLD_INLINE V Multiply(V x, V y) {
  return x * y;
}

template <class V>
TREEFOLD_INLINE V Divide(V x, V y) {
  return x / y;
}

template <class V>
TREEFOLD_INLINE V AddProduct(V x, V y, V z, V value) {
  return Fma(value * y, z, x);
}

template <class V>
TREEFOLD_INLINE V AddQuotient(V x, V y, V z, V value) {
  return Fma(value, y / z, x);
}

// Steps from the nearer end, so that weights of 0 and 1 give the ends exactly.
template <class V>
TREEFOLD_INLINE V Lerp(V start, V end, V weight) {
  const auto from_start = weight < V(0.5);
  return Fma(Select(from_start, weight, weight - V(1)), end - start,
             Select(from_start, start, end));
}

template <class V>
TREEFOLD_INLINE V WhereEqual(V a, V b, V equal, V unequal) {
  return Select(a == b, equal, unequal);
}

template <class V>
TREEFOLD_INLINE V NormScale(V variance, V weight, V eps) {
  return weight / Sqrt(variance + eps);
}

template <class V>
TREEFOLD_INLINE V Normalize(V x, V mean, V scale, V bias) {
  return Fma(x - mean, scale, bias);
}

template <class V>
TREEFOLD_INLINE V SigmoidBackward(V gradient, V y) {
  return gradient * ((V(1) - y) * y);
}

template <class V>
TREEFOLD_INLINE V TanhBackward(V gradient, V y) {
  return gradient * Fma(-y, y, V(1));
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_ARITHMETIC_H_
