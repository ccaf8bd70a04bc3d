// Each target's vector conversions against the scalar ones, for every 16-bit
// value. A sum of one element only widens, and a maximum's finish only narrows.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/math/elements.h"
#include "kernels/reduce/cpu/routines.h"
#include "tests/kernels/reduce/routines_in_use.h"

namespace treefold::cpu {
namespace {

constexpr int kValues = 1 << 16;

struct alignas(kVectorBytes) States {
  std::array<float, kValues * ArraysForFold(kColumns, 1)> lanes;
};

uint32_t CanonicalBits(float x) {
  return std::bit_cast<uint32_t>(CanonicalNaN(x));
}

template <class T>
void ExpectExactWidening(const Routines& sum) {
  std::vector<T> elements(kValues);
  for (int i = 0; i < kValues; ++i) elements[i] = {static_cast<uint16_t>(i)};
  const auto states = std::make_unique<States>();
  for (const Layout layout : {kRows, kColumns}) {
    const Panel panel = {
        kValues, 0, 1, {reinterpret_cast<std::byte*>(elements.data()), 1}};
    sum.passes[0].fold[layout](panel, states.get(), states.get());
    for (int i = 0; i < kValues; ++i) {
      ASSERT_EQ(CanonicalBits(states->lanes[i]),
                CanonicalBits(Widen(elements[i])))
          << "bits " << i << ", layout " << int{layout};
    }
  }
}

// Every value, every tie between two, and the floats on both sides of those.
template <class T>
void ExpectExactNarrowing(const Routines& max) {
  const auto states = std::make_unique<States>();
  std::vector<T> narrowed(kValues);
  for (const int halves : {0, 1}) {
    for (const int nudge : {-1, 0, 1}) {
      for (int i = 0; i < kValues; ++i) {
        const double value = Widen(T{static_cast<uint16_t>(i)});
        // The gap above the greatest finite value is the same as the one below.
        const double next = Widen(T{static_cast<uint16_t>(i + 1)});
        const double gap = std::isinf(next)
                               ? value - Widen(T{static_cast<uint16_t>(i - 1)})
                               : next - value;
        const auto point =
            static_cast<float>(halves == 0 ? value : value + gap / 2);
        states->lanes[i] =
            std::bit_cast<float>(std::bit_cast<uint32_t>(point) + nudge);
      }
      Destinations destinations = {};
      destinations[static_cast<int>(Result::kValue)] = {
          reinterpret_cast<std::byte*>(narrowed.data()), /*is_narrow=*/true};
      max.finish(states.get(), states.get(), {kValues, 1}, destinations,
                 nullptr);
      for (int i = 0; i < kValues; ++i) {
        ASSERT_EQ(narrowed[i].bits, Narrow<T>(states->lanes[i]).bits)
            << states->lanes[i];
      }
    }
  }
}

TREEFOLD_TARGET_SUITE(Conversions);

TEST_P(Conversions, WidenExactly) {
  ExpectExactWidening<Float16>(RoutinesOf("reduce::Sum", DType::kFloat16));
  ExpectExactWidening<BFloat16>(RoutinesOf("reduce::Sum", DType::kBFloat16));
}

TEST_P(Conversions, NarrowToNearestEven) {
  ExpectExactNarrowing<Float16>(RoutinesOf("reduce::Max", DType::kFloat16));
  ExpectExactNarrowing<BFloat16>(RoutinesOf("reduce::Max", DType::kBFloat16));
}

}  // namespace
}  // namespace treefold::cpu
