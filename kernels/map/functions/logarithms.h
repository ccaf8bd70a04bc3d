#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_LOGARITHMS_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_LOGARITHMS_H_

#include <limits>

#include "kernels/inline.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

inline constexpr float kLeastNormal = std::numeric_limits<float>::min();

template <class V>
TREEFOLD_INLINE MaskOf<V> IsPositiveNormal(V x) {
  return x >= V(kLeastNormal) && x < V(kInfinity);
}

// x = m * 2^k, with m in about [1 / sqrt 2, sqrt 2].
template <class V>
struct LogParts {
  V m;
  V k;
};

// For a positive normal x.
template <class V>
TREEFOLD_INLINE LogParts<V> SplitNormal(V x) {
  const V k = Exponent(x * V(0x1.6a09e6p-1F)) + V(1);
  return {AddToExponent(x, V(kIntegerCarrier<V>) - k), k};
}

// `usual` where x is positive and finite, and elsewhere log x.
template <class V>
TREEFOLD_INLINE V OrLogAtEdges(V x, V usual) {
  return Select(x > V(0), Select(x < V(kInfinity), usual, x),
                Select(x == V(0), V(-kInfinity), V(kNaN)));
}

// For any x. Where log x is not finite, k is that logarithm.
template <class V>
TREEFOLD_INLINE LogParts<V> SplitForLog(V x) {
  V shift(0);
  if (!AllLanes(IsPositiveNormal(x))) [[unlikely]] {
    const auto is_subnormal = x < V(kLeastNormal);
    shift = OrLogAtEdges(x, Select(is_subnormal, V(-23), V(0)));
    x = Select(IsFinite(shift), Select(is_subnormal, x * V(0x1p23F), x), V(1));
  }
  const auto [m, k] = SplitNormal(x);
  return {m, k + shift};
}

// (log(1 + f) - f) / f, where 1 + f is such an m.
template <class V>
TREEFOLD_INLINE V LogExcess(V f) {
  return f * Polynomial(f, -0x1.fffffap-2F, 0x1.5556f2p-2F, -0x1.0004aep-2F,
                        0x1.98d330p-3F, -0x1.535aaap-3F, 0x1.317ee8p-3F,
                        -0x1.25112cp-3F, 0x1.66032ap-4F);
}

// log(2^k (1 + f)).
template <class V>
TREEFOLD_INLINE V LogOfParts(V f, V k) {
  return Fma(k, V(kLn2High<V>), Fma(f, LogExcess(f), f));
}

// log(1 + f) * (high + low).
template <class V>
TREEFOLD_INLINE V ScaledLog(V f, float high, float low) {
  return Fma(f, V(high), f * Fma(LogExcess(f), V(high), V(low)));
}

template <class V>
TREEFOLD_INLINE V Log(V x) {
  const auto [m, k] = SplitForLog(x);
  return LogOfParts(m - V(1), k);
}

inline constexpr float kLog2ELow = 0x1.4ae0c0p-26F;  // What kLog2E leaves out.

template <class V>
TREEFOLD_INLINE V Log2(V x) {
  const auto [m, k] = SplitForLog(x);
  return k + ScaledLog(m - V(1), kLog2E<V>, kLog2ELow);
}

template <class V>
TREEFOLD_INLINE V Log10(V x) {
  const auto [m, k] = SplitForLog(x);
  const V log10_m = ScaledLog(m - V(1), 0x1.bcb7b2p-2F, -0x1.5b235ep-27F);
  // Both parts of log10(2) are positive, so an infinite k stays so.
  return Fma(k, V(0x1.344134p-2F), Fma(k, V(0x1.09f79ep-26F), log10_m));
}

template <class V>
TREEFOLD_INLINE V Log1p(V x) {
  const V sum = V(1) + x;
  const V k = SplitNormal(sum).k;
  // (1 + x) / 2^k - 1, from x, which has the bits that the sum has lost. Both
  // factors are scaled, since 2^-k may be subnormal.
  const V scale = PowerOfTwo(V(kExponentCarrier + 2) - k);
  const V f = Fma(x, scale, scale - V(4)) * V(0.25);
  const V y = CopySign(LogOfParts(f, k), x);
  if (AllLanes(IsPositiveNormal(sum))) [[likely]]
    return y;
  return OrLogAtEdges(sum, y);
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_LOGARITHMS_H_
