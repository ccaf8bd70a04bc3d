#include "kernels/math/exp_log.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>

#include "gtest/gtest.h"
#include "tests/support/data/random.h"

namespace treefold {
namespace {

using Real = long double;

constexpr int kSamples = 300'000;

template <class T>
class ExpLog : public testing::Test {
 protected:
  void TearDown() override { RecordProperty("worst", std::to_string(worst_)); }

  void Measure(T actual, Real exact) {
    const Real ulp =
        std::ldexp(Real{std::numeric_limits<T>::epsilon()}, std::ilogb(exact));
    worst_ = std::max(worst_, std::abs(actual - exact) / ulp);
  }

  // Of exp(x) / 2^n, for x within `limit` of 0.
  void MeasureExp(double limit) {
    for (int i = 0; i < kSamples; ++i) {
      const auto x = static_cast<T>(limit * random_.Signed());
      const Real n = std::rint(x / std::numbers::ln2_v<Real>);
      // ln 2 to 128 bits, since n may have 33.
      const Real r = std::fma(-n, 0xb.17217f7d1cf79acp-4L, Real{x}) +
                     n * 0xd.871319ff0342543p-70L;
      Measure(ExtendedExp(x, kIntegerCarrier<T> - static_cast<T>(n)),
              std::exp(r));
    }
  }

  test::Random random_{1};
  Real worst_ = 0;  // In ulp.
};

using Types = testing::Types<float, double>;
TYPED_TEST_SUITE(ExpLog, Types);

TYPED_TEST(ExpLog, ExpIsWithinAboutOneUlpAtAnySize) {
  this->MeasureExp(1);
  this->MeasureExp(100);
  this->MeasureExp(kIsFloat32<TypeParam> ? 0x1p16 + 104 : 0x1p32 + 746);
  EXPECT_LT(this->worst_, 1.1);
}

template <class T>
T Exp(T x) {
  const ExpApart exp(x);
  return exp.has_one ? 1 + exp.rest : exp.rest;
}

TYPED_TEST(ExpLog, SmallArgumentsKeepTheirBits) {
  for (int i = 0; i < kSamples; ++i) {
    const auto x = static_cast<TypeParam>(
        std::ldexp(this->random_.Signed() / 3, this->random_.Between(-100, 0)));
    const ExpApart exp(x);
    ASSERT_TRUE(exp.has_one);
    this->Measure(exp.rest, std::expm1(Real{x}));
    const TypeParam excess = std::abs(x);
    this->Measure(AddLog<TypeParam>(0, 1 + excess, 1, excess),
                  std::log1p(Real{excess}));
  }
  EXPECT_LT(this->worst_, 3);
}

TYPED_TEST(ExpLog, PlainExpCoversEveryLogProbability) {
  using Limits = std::numeric_limits<TypeParam>;
  const double limit = -std::log(Limits::min());
  for (int i = 0; i < kSamples; ++i) {
    const auto x =
        static_cast<TypeParam>(-limit * std::abs(this->random_.Signed()));
    this->Measure(Exp(x), std::exp(Real{x}));
  }
  EXPECT_LT(this->worst_, 1.1);
  EXPECT_EQ(Exp(std::log(Limits::denorm_min())), Limits::denorm_min());
  for (const TypeParam far :
       {std::log(Limits::max()) + 20, Limits::infinity()}) {
    EXPECT_EQ(Exp(far), Limits::infinity());
    EXPECT_EQ(Exp(-2 * far), 0);
  }
  EXPECT_TRUE(std::isnan(Exp(Limits::quiet_NaN())));
}

TYPED_TEST(ExpLog, LogIsWithinAboutTwoUlp) {
  for (int i = 0; i < kSamples; ++i) {
    // From just above 1, where the logarithm is tiny, to 2^40.
    const double excess =
        std::ldexp(3 + this->random_.Signed(), this->random_.Between(-22, 38));
    const auto s = static_cast<TypeParam>(1 + excess);
    this->Measure(AddLog<TypeParam>(0, s, 1, s - 1), std::log(Real{s}));
  }
  EXPECT_LT(this->worst_, 2.5);
}

TYPED_TEST(ExpLog, ZeroAndOneAreExact) {
  EXPECT_EQ(ExtendedExp(TypeParam{0}, kIntegerCarrier<TypeParam> + 5), 32);
  EXPECT_EQ(AddLog<TypeParam>(0.25, 1, 1, 0), 0.25);
}

}  // namespace
}  // namespace treefold
