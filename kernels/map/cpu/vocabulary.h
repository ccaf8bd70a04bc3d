// The vocabulary of map/functions/vocabulary.h, on bundles of float vectors.

#ifndef TREEFOLD_KERNELS_MAP_CPU_VOCABULARY_H_
#define TREEFOLD_KERNELS_MAP_CPU_VOCABULARY_H_

#include <array>
#include <cstdint>

#include "hwy/highway.h"
#include "kernels/cpu/simd/bundle.h"
#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/vector.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <int kParts>
using FloatBundle = Bundle<Vector<float>, kParts>;
template <int kParts>
using FloatMasks = MaskOf<FloatBundle<kParts>>;

// Applies a function of two of Highway's vectors.
template <int kParts>
FloatBundle<kParts> ForEachPair(const FloatBundle<kParts>& a,
                                const FloatBundle<kParts>& b, auto function) {
  return Bundled<kParts>([&](int i) {
    return Vector<float>(function(a.parts[i].raw, b.parts[i].raw));
  });
}

#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR

// x86 returns the second operand if either is NaN or both are zero.
template <int kParts>
auto AtMost(FloatBundle<kParts> x, FloatBundle<kParts> limit) {
  return ForEachPair(limit, x, [](auto a, auto b) { return hn::Min(a, b); });
}

template <int kParts>
auto AtLeast(FloatBundle<kParts> x, FloatBundle<kParts> limit) {
  return ForEachPair(limit, x, [](auto a, auto b) { return hn::Max(a, b); });
}

#else

template <int kParts>
auto AtMost(FloatBundle<kParts> x, FloatBundle<kParts> limit) {
  return Select(limit < x, limit, x);
}

template <int kParts>
auto AtLeast(FloatBundle<kParts> x, FloatBundle<kParts> limit) {
  return Select(limit > x, limit, x);
}

#endif

#if HWY_TARGET <= HWY_AVX3
template <int kParts>
FloatBundle<kParts> Scale(FloatBundle<kParts> x, FloatBundle<kParts> n) {
  return ForEachPair(x, n, [](auto a, auto b) {
    return decltype(a){_mm512_scalef_ps(a.raw, b.raw)};
  });
}
#endif

template <int kParts>
auto CopySign(FloatBundle<kParts> magnitude, FloatBundle<kParts> sign) {
  return ForEachPair(magnitude, sign,
                     [](auto a, auto b) { return hn::CopySign(a, b); });
}

template <int kParts>
FloatMasks<kParts> HasBit(FloatBundle<kParts> carried_n, uint32_t bit) {
  const auto bits = hn::Set(Tag<int32_t>(), static_cast<int32_t>(bit));
  return Bundled<kParts>([&](int i) {
    return LaneMask<float>{hn::RebindMask(
        Tag<float>(), hn::TestBit(carried_n.parts[i].bits(), bits))};
  });
}

template <int kParts>
float FirstLane(FloatBundle<kParts> x) {
  return hn::GetLane(x.parts[0].raw);
}

template <int kParts>
bool AllLanes(const Parts<LaneMask<float>, kParts>& mask) {
  LaneMask<float> all = mask.parts[0];
  Unrolled<kParts - 1>([&](int i) { all = all && mask.parts[i + 1]; });
  return hn::AllTrue(Tag<float>(), all.raw);
}

// Replaces each x that is not NaN with Rare::Apply(x).
template <class Rare>
TREEFOLD_ROUTINE void ApplyToNumbers(float* x, int count) {
  for (int i = 0; i < count; ++i) {
    if (!treefold::IsNaN(x[i])) x[i] = Rare::Apply(x[i]);
  }
}

template <class Rare, int kParts>
FloatBundle<kParts> SelectOrCall(FloatMasks<kParts> is_usual,
                                 FloatBundle<kParts> usual, Rare /*function*/,
                                 FloatBundle<kParts> x) {
  if (AllLanes(is_usual)) [[likely]]
    return usual;
  std::array<float, size_t{kParts} * kLanes<float>> lanes;
  const auto rare = Select(is_usual, FloatBundle<kParts>(kNaN), x);
  Unrolled<kParts>([&](int i) {
    hn::StoreU(rare.parts[i].raw, Tag<float>(), &lanes[i * kLanes<float>]);
  });
  ApplyToNumbers<Rare>(lanes.data(), lanes.size());
  const auto results = Bundled<kParts>([&](int i) {
    return Vector<float>(hn::LoadU(Tag<float>(), &lanes[i * kLanes<float>]));
  });
  return Select(is_usual, usual, results);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_MAP_CPU_VOCABULARY_H_
