#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_TRIGONOMETRY_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_TRIGONOMETRY_H_

#include <bit>
#include <cstdint>

#include "kernels/inline.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

// sin(r + r_low + n pi / 2), where |r| <= 0.83, |r_low| < 2^-28, and carried_n
// is kIntegerCarrier + n.
template <class V>
TREEFOLD_INLINE V SineOfReduced(V r, V r_low, V carried_n) {
  const V z = r * r;
  const auto is_cosine = HasBit(carried_n, 1);
  const V slope = Select(
      is_cosine,
      Polynomial(z, -0.5F, 0x1.555546p-5F, -0x1.6c09c0p-10F, 0x1.993bd8p-16F),
      Polynomial(z, -0x1.55553ep-3F, 0x1.110486p-7F, -0x1.9862aap-13F));
  const V first_term = Select(is_cosine, V(1), r);
  // Adding +0 to the product keeps the sign of sin(-0).
  const V y = first_term + Fma(Fma(z, slope, V(0)), first_term,
                               Select(is_cosine, V(0), r_low));
  return Select(HasBit(carried_n, 2), -y, y);
}

// From here up, three floats hold too little of pi.
inline constexpr float kHugeAngle = 0x1p20F;

// sin(x + kQuarterTurns pi / 2) for such an angle, by Payne and Hanek's
// reduction.
template <int kQuarterTurns>
struct SineOfHugeAngle {
  TREEFOLD_INLINE static float Apply(float x) {
    if (!IsFinite(x)) return kNaN;
    const auto bits = std::bit_cast<uint32_t>(Abs(x));
    const uint64_t mantissa = (bits & 0x7fffff) | 0x800000;
    // Earlier bits of 1 / 2 pi only add whole turns.
    const uint32_t first = (bits >> 23) - 150 + 64;
    uint64_t turns = mantissa * BitsOfInverseTurn(first) +
                     (mantissa * (BitsOfInverseTurn(first + 64) >> 32) >> 32);
    if (x < 0) turns = -turns;

    // A whole turn is now 2^64.
    const uint64_t n = (turns + (uint64_t{1} << 61)) >> 62;
    const auto rest = static_cast<int64_t>(turns - (n << 62));
    const double r = static_cast<double>(rest) * 0x1.921fb54442d18p-62;
    return SineOfReduced(
        static_cast<float>(r), 0.0F,
        kIntegerCarrier<float> +
            static_cast<float>(static_cast<int>(n) + kQuarterTurns));
  }

 private:
  // 64 bits of 1 / 2 pi, whose binary point comes before bit number 64.
  TREEFOLD_INLINE static uint64_t BitsOfInverseTurn(uint32_t first) {
    const uint32_t shift = first % 64;
    return Word(first / 64) << shift |
           Word(first / 64 + 1) >> 1 >> (63 - shift);
  }

  // An array would live in a GPU's local memory.
  TREEFOLD_INLINE static uint64_t Word(uint32_t index) {
    return index == 0   ? 0
           : index == 1 ? 0x28be60db9391054a
           : index == 2 ? 0x7f09d5f47d4d3770
           : index == 3 ? 0x36d8a5664f10e410
                        : 0x7f9458eaf7aef158;
  }
};

// sin(x + kQuarterTurns pi / 2).
template <int kQuarterTurns, class V>
TREEFOLD_INLINE V TurnedSine(V x) {
  const V carrier(kIntegerCarrier<V> + kQuarterTurns);
  const V carried = Fma(x, V(0x1.45f306p-1F), carrier);
  const V n = carried - carrier;
  // The three parts of pi / 2 are positive, which keeps the sign of -0.
  const V r = Fma(n, V(-0x1.4442d0p-24F), Fma(n, V(-0x1.921fb4p+0F), x));
  const V r_low = n * V(-0x1.846988p-48F);
  return SelectOrCall(Abs(x) < V(kHugeAngle), SineOfReduced(r, r_low, carried),
                      SineOfHugeAngle<kQuarterTurns>(), x);
}

template <class V>
TREEFOLD_INLINE V Sin(V x) {
  return TurnedSine<0>(x);
}

template <class V>
TREEFOLD_INLINE V Cos(V x) {
  return TurnedSine<1>(x);
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_TRIGONOMETRY_H_
