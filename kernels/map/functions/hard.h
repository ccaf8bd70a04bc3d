// The piecewise polynomial activations. Their derivatives at the kinks are
// torch's.

#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_HARD_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_HARD_H_

#include "kernels/inline.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

// Six times this rounds to 1, so the functions saturate exactly.
inline constexpr float kSixth = 1.0F / 6;

template <class V>
TREEFOLD_INLINE V Hardsigmoid(V x) {
  return Clamp(x + V(3), V(0), V(6)) * V(kSixth);
}

template <class V>
TREEFOLD_INLINE V HardsigmoidBackward(V gradient, V x) {
  return Select(Abs(x) < V(3), gradient * V(kSixth), V(0));
}

template <class V>
TREEFOLD_INLINE V Hardswish(V x) {
  return x * Hardsigmoid(x);
}

template <class V>
TREEFOLD_INLINE V HardswishBackward(V gradient, V x) {
  const V inside = gradient * ((x + V(1.5)) * V(2 * kSixth));
  return Select(x <= V(-3), V(0), Select(x >= V(3), gradient, inside));
}

template <class V>
TREEFOLD_INLINE V Hardtanh(V x, V min, V max) {
  return Clamp(x, min, max);
}

template <class V>
TREEFOLD_INLINE V HardtanhBackward(V gradient, V x, V min, V max) {
  return Select(x > min && x < max, gradient, V(0));
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_HARD_H_
