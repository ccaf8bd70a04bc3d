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
TREEFOLD_INLINE V Multiply(V x, V y) {
  return x * y;
}

template <class V>
TREEFOLD_INLINE V Divide(V x, V y) {
  return x / y;
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_ARITHMETIC_H_
