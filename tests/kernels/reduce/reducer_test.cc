// The laws that drivers rely on.

#include "kernels/reduce/functions/reducer.h"

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "gtest/gtest.h"
#include "kernels/math/elements.h"
#include "kernels/math/lanes.h"
#include "kernels/reduce/functions/arg_extreme.h"
#include "kernels/reduce/functions/extreme.h"
#include "kernels/reduce/functions/magnitudes.h"
#include "kernels/reduce/functions/skip_nan.h"
#include "kernels/reduce/functions/sum.h"

namespace treefold {
namespace {

constexpr std::array kValues = {0.0F,      -0.0F,      1.0F, -1.0F, 0x1p-149F,
                                kInfinity, -kInfinity, kNaN, -kNaN};

uint32_t Bits(float x) { return std::bit_cast<uint32_t>(CanonicalNaN(x)); }

std::pair<uint32_t, int64_t> Bits(Indexed<float> state) {
  return {Bits(state.value), state.index};
}

std::pair<uint32_t, uint32_t> Bits(MinMax<float>::State state) {
  return {Bits(state.least), Bits(state.greatest)};
}

template <class R>
typename R::State StateOf(float x, int64_t position) {
  return CallMapIn(R(), [&](int /*input*/) { return x; }, position);
}

template <class R>
using EveryReducer = testing::Test;
using Reducers =
    testing::Types<Sum<float>, Max<float>, Min<float>, ArgMax<float>,
                   ArgMin<float>, MinMax<float>, NanMax<float>,
                   NanArgMin<float>, NanSum<float>, AbsSum<float>,
                   AbsMax<float>, AbsMin<float>, Dot<float>>;
TYPED_TEST_SUITE(EveryReducer, Reducers);

TYPED_TEST(EveryReducer, TrailingIdentitiesChangeNothing) {
  using R = TypeParam;
  for (const float x : kValues) {
    const auto state = StateOf<R>(x, 7);
    EXPECT_EQ(Bits(R::Reduce(state, R::Identity())), Bits(state)) << x;
  }
}

template <class R>
using OrderFreeReducer = testing::Test;
using OrderFree =
    testing::Types<Max<float>, Min<float>, ArgMax<float>, ArgMin<float>,
                   MinMax<float>, NanMax<float>, NanMin<float>, AbsMax<float>>;
TYPED_TEST_SUITE(OrderFreeReducer, OrderFree);

TYPED_TEST(OrderFreeReducer, GivesTheSameBitsInAnyGrouping) {
  using R = TypeParam;
  static_assert(!R::kTraits.needs_tree);
  constexpr size_t kCount = kValues.size();
  for (size_t i = 0; i < kCount * kCount * kCount; ++i) {
    const auto a = StateOf<R>(kValues[i % kCount], 0);
    const auto b = StateOf<R>(kValues[i / kCount % kCount], 1);
    const auto c = StateOf<R>(kValues[i / kCount / kCount], 2);
    const auto expected = Bits(R::Reduce(R::Reduce(a, b), c));
    ASSERT_EQ(Bits(R::Reduce(a, R::Reduce(b, c))), expected);
    if constexpr (!kIsIndexed<typename R::State>) {
      ASSERT_EQ(Bits(R::Reduce(b, R::Reduce(c, a))), expected);
    }
  }
}

}  // namespace
}  // namespace treefold
