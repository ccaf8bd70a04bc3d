// What map functions add to the vocabulary of math/lanes.h, on plain numbers.
// map/cpu/vocabulary.h overloads the same names for vectors.

#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_VOCABULARY_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_VOCABULARY_H_

#include <bit>
#include <cmath>
#include <cstdint>

#include "kernels/inline.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

// A NaN x stays NaN, and an x that equals the limit keeps its sign.
TREEFOLD_INLINE float AtMost(float x, float limit) {
  return limit < x ? limit : x;
}
TREEFOLD_INLINE float AtLeast(float x, float limit) {
  return limit > x ? limit : x;
}

template <class V>
TREEFOLD_INLINE V Clamp(V x, V low, V high) {
  return AtMost(AtLeast(x, low), high);
}

TREEFOLD_INLINE float CopySign(float magnitude, float sign) {
  return std::copysign(magnitude, sign);
}

// Whether an integer has this bit set, where carried_n is kIntegerCarrier + n.
TREEFOLD_INLINE bool HasBit(float carried_n, uint32_t bit) {
  return (std::bit_cast<uint32_t>(carried_n) & bit) != 0;
}

TREEFOLD_INLINE bool AllLanes(bool mask) { return mask; }

// The number in an attribute, whose lanes are all alike.
TREEFOLD_INLINE float FirstLane(float x) { return x; }

// Select(is_usual, usual, Rare::Apply(x)), where Apply is slow. It takes one
// float, and gives NaN for NaN. Vectors call it out of line, lane by lane.
template <class Rare>
TREEFOLD_INLINE float SelectOrCall(bool is_usual, float usual,
                                   Rare /*function*/, float x) {
  return is_usual ? usual : Rare::Apply(x);
}

// This plus n carries the exponent field of 2^n.
inline constexpr float kExponentCarrier = kIntegerCarrier<float> + 127;

// 2^n for a normal result, and 0 for n = -127, from kExponentCarrier + n.
template <class V>
TREEFOLD_INLINE V PowerOfTwo(V carried_n) {
  return AddToExponent(V(0), carried_n);
}

// x * 2^n, rounded once, for an integer n within 252 of 0. If n is NaN, so must
// x be.
template <class V>
TREEFOLD_INLINE V Scale(V x, V n) {
  // Where the first product is inexact, the second is 0 or infinite.
  const V last = Clamp(n, V(-126), V(127));
  return x * PowerOfTwo((n - last) + V(kExponentCarrier)) *
         PowerOfTwo(last + V(kExponentCarrier));
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_VOCABULARY_H_
