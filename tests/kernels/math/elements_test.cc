#include "kernels/math/elements.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "gtest/gtest.h"
#include "tests/support/data/formats.h"

namespace treefold {
namespace {

template <class T>
class SixteenBits : public testing::Test {
 protected:
  static constexpr test::Format kFormat =
      std::is_same_v<T, Float16> ? test::kFloat16 : test::kBFloat16;
};

using Types = testing::Types<Float16, BFloat16>;
TYPED_TEST_SUITE(SixteenBits, Types);

TYPED_TEST(SixteenBits, EveryValueWidensExactly) {
  for (uint32_t bits = 0; bits < 1 << 16; ++bits) {
    const float wide = Widen(TypeParam{static_cast<uint16_t>(bits)});
    ASSERT_EQ(test::kFloat32.Encode(wide),
              test::kFloat32.Encode(this->kFormat.Decode(bits)));
  }
}

TYPED_TEST(SixteenBits, EveryIntervalRoundsToNearestAndTiesToEven) {
  const test::Format& format = this->kFormat;
  for (uint32_t below = 0; below < format.infinity(); ++below) {
    const double value = format.Decode(below);
    const auto tie = static_cast<float>(value + format.Ulp(value) / 2);
    const auto expect = [&](float x, uint32_t bits) {
      EXPECT_EQ(Narrow<TypeParam>(x).bits, bits);
      EXPECT_EQ(Narrow<TypeParam>(-x).bits, bits | format.sign_bit());
      EXPECT_EQ(format.Encode(x), bits);
    };
    expect(static_cast<float>(value), below);
    expect(std::nextafter(tie, 0.0F), below);
    expect(tie, below + below % 2);
    expect(std::nextafter(tie, kInfinity), below + 1);
    if (this->HasFailure()) return;
  }
  EXPECT_EQ(Narrow<TypeParam>(kInfinity).bits, format.infinity());
}

TYPED_TEST(SixteenBits, EveryNaNNarrowsToTheCanonicalOne) {
  for (const uint32_t bits : {0x7f800001U, 0x7fffffffU, 0xff800001U, ~0U}) {
    EXPECT_EQ(Narrow<TypeParam>(std::bit_cast<float>(bits)).bits,
              this->kFormat.canonical_nan());
  }
}

TEST(Convert, TruncatesAndSaturatesAFloatThenWrapsIt) {
  EXPECT_EQ(Convert<int32_t>(-2.9F), -2);
  EXPECT_EQ(Convert<int64_t>(kInfinity), INT64_MAX);
  EXPECT_EQ(Convert<int64_t>(-1e300), INT64_MIN);
  EXPECT_EQ(Convert<int64_t>(kNaN), 0);
  EXPECT_EQ(Convert<uint8_t>(300.0), 44);
}

TEST(Convert, MakesOneOfAnythingTrue) {
  EXPECT_EQ(Convert<Bool>(0x1p-1074).byte, 1);
  EXPECT_EQ(Convert<Bool>(int64_t{1} << 32).byte, 1);
  EXPECT_EQ(Convert<Bool>(-0.0F).byte, 0);
  EXPECT_EQ(Convert<float>(Bool{200}), 1);
}

TEST(Narrow, DropsTheSignAndPayloadOfANaN) {
  EXPECT_EQ(std::bit_cast<uint32_t>(Narrow<float>(std::bit_cast<float>(~0U))),
            0x7fc00000);
  EXPECT_EQ(std::bit_cast<uint64_t>(
                Narrow<double>(std::bit_cast<double>(~uint64_t{0}))),
            0x7ff8000000000000);
}

}  // namespace
}  // namespace treefold
