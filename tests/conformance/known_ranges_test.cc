// Known answers that the obvious formulas lose to cancellation, overflow or
// underflow.

#include <cmath>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/conformance/known_answers.h"
#include "tests/support/device/compute.h"

namespace treefold::test {
namespace {

// Powers of two, from the least number that the type has to an eighth of its
// range.
Numbers Scales(const Format& format) {
  Numbers scales = {PowerOfTwo(format.max_exponent - 2)};
  const int least = format.min_exponent() - format.mantissa_bits;
  for (int k = least; k < format.max_exponent - 2;
       k += format.max_exponent / 7) {
    scales.push_back(std::ldexp(1, k));
  }
  return scales;
}

TEST_P(KnownAnswers, MeansDoNotOverflow) {
  const double largest = GetParam().largest();
  Expect("mean", Numbers(4, 0.6 * largest), 0.6 * largest);
  Expect("mean", Numbers(1024, -largest), -largest);
  Expect("mean", {largest, largest, -largest, -largest}, 0);
  Expect("nanmean", {largest, largest, kNaN}, largest);
  // The sum of squared errors is out of range.
  const double root = PowerOfTwo((GetParam().max_exponent + 1) / 2);
  ExpectAnswers({"mean_squared_error",
                 Vector({root / 2, 0, 0, 0}),
                 {0},
                 false,
                 {Vector({-root / 2, 0, 0, 0})}},
                {{root / 4 * root}});
}

TEST_P(KnownAnswers, NormsAndDeviationsHoldAtEveryScale) {
  for (const double x : Scales(GetParam())) {
    Expect("vector_norm", {3 * x, -4 * x}, 5 * x);
    Expect("var", {7 * x, 5 * x}, x * x);
    ExpectOutputs("std_mean", {7 * x, 5 * x}, {{x}, {6 * x}});
    Expect("std", {7 * x, 0, -7 * x}, 7 * x, /*parameter=*/1);
    ExpectElements("layer_norm", {7 * x, 5 * x}, {1, -1}, /*parameter=*/0);
    ExpectElements("rms_norm", {4 * x, 0, 0, 0}, {2, 0, 0, 0}, /*parameter=*/0);
  }
}

TEST_P(KnownAnswers, DeviationsMayExceedTheRange) {
  const double largest = GetParam().largest();
  Expect("std", {largest, -largest}, largest);
  Expect("var", {largest, -largest}, kInf);
  // The first is 1.25 times the range from the mean.
  const double x = PowerOfTwo(GetParam().max_exponent) * 1.5625;
  Expect("std", {x, -x, -x, -x, -x}, x / 5 * 4);
}

TEST_P(KnownAnswers, SmallElementsSurviveBesideHugeOnes) {
  const double huge = PowerOfTwo(GetParam().max_exponent / 2 + 2);
  const double small = 16 * GetParam().Ulp(0) * huge;
  ExpectElements("rms_norm", {2 * huge, small, 0, 0}, {2, small / huge, 0, 0},
                 /*parameter=*/0);
}

TEST_P(KnownAnswers, EpsRulesWhereItIsLarger) {
  const double x = 4 * GetParam().Ulp(0);
  ExpectOutputs("layer_norm", {x, -x}, {{2 * x, -2 * x}, {0}, {2}},
                /*parameter=*/0.25);
  ExpectOutputs("rms_norm", {x, -x}, {{2 * x, -2 * x}, {2}},
                /*parameter=*/0.25);
}

TEST_P(KnownAnswers, ConstantRowsHaveExactlyNoSpread) {
  const Format& format = GetParam();
  for (const double value :
       {0.1, -30'000.7, format.largest(), format.largest() / 7,
        std::sqrt(format.largest()) * 1e2, 3 * format.Ulp(0)}) {
    const double x = format.Round(value);
    for (const int64_t length : {1, 3, 7, 100, 1001}) {
      const Numbers row(length, x);
      Expect("var", row, 0.0);
      Expect("std", row, 0.0);
      ExpectOutputs("layer_norm", row, {Numbers(length, 0.0), {x}, {2}, {0.0}},
                    /*parameter=*/0.25);
    }
  }
}

TEST_P(KnownAnswers, SpreadsOfTooFewOrSpecialValues) {
  Expect("var", {1, 2, 3, 6}, 3.5);
  Expect("var", {5}, kNaN, /*parameter=*/1);
  Expect("var", {1, 2}, kInf, /*parameter=*/3);
  ExpectOutputs("var_mean", {1, kInf}, {{kNaN}, {kInf}});
  ExpectElements("layer_norm", {1, kInf}, {kNaN, kNaN});
  ExpectElements("layer_norm", {1, 1}, {kNaN, kNaN}, /*parameter=*/0);
  ExpectElements("rms_norm", {1, kInf}, {0, kNaN});
  Expect("vector_norm", {1, -kInf}, kInf);
  for (const double order : {1.0, 2.0, kInf, -kInf}) {
    Expect("vector_norm", {kInf, kNaN, 0}, kNaN, order);
  }
}

TEST_P(KnownAnswers, ProductsMayLeaveTheRangeAndReturn) {
  const Format& format = GetParam();
  const double big = PowerOfTwo(format.max_exponent - 1);
  for (const double first : {big, 1 / big}) {
    // The exponent on the way is past what a float32 holds exactly.
    Numbers row(format == kFloat32 ? 140'000 : 40, first);
    row.resize(2 * row.size(), 1 / first);
    row.push_back(-3);
    ExpectAnswers({"prod", Vector(row), {0}}, {{-3}});
  }
  Expect("prod", {format.Ulp(0), 0.25, 12}, 3 * format.Ulp(0));
  Expect("prod", {format.Ulp(0), -0.25}, -0.0);
  Expect("prod", {big, -big}, -kInf);
  Expect("prod", {1 / big, 1 / big, kInf}, kInf);
  Expect("prod", {0, kInf}, kNaN);
  Numbers counting(256);
  std::iota(counting.begin(), counting.end(), 0);
  Expect("prod", counting, 0.0);
}

Numbers ValuesOf(std::string_view op, const Numbers& row) {
  return Compute({op, Tensor::Of(kFloat32, {std::ssize(row)}, row), {0}})[0]
      .Values();
}

TEST(OtherLibrariesFail, TheseFloat32Rows) {
  const auto near = [](const Numbers& expected, double size) {
    return testing::Pointwise(testing::DoubleNear(2 * kFloat32.Ulp(size)),
                              expected);
  };
  const double z = 1 / std::sqrt(5 + 1e-5);
  EXPECT_THAT(ValuesOf("layer_norm", {29'997, 29'999, 30'001, 30'003}),
              near({-3 * z, -z, z, 3 * z}, 1));
  EXPECT_THAT(ValuesOf("layer_norm", {1e25, -1e25}), near({1, -1}, 0.5));
  EXPECT_THAT(ValuesOf("vector_norm", {3e25, 4e25}), near({5e25}, 5e25));
  EXPECT_EQ(ValuesOf("mean", Numbers(4, 2e38)), Numbers{kFloat32.Round(2e38)});
}

// These squares are summed again scaled up, by more than this eps can be.
TEST(RmsNorm, CountsATinyMeanSquareBesideATinyEps) {
  const Tensor x = Tensor::Of(kFloat32, {1}, {0x1p-33});
  const Outputs outputs = Compute(
      {.op = "rms_norm", .input = x, .axes = {0}, .parameter = 0x1p-51});
  const double exact = 0x1p-33 / std::sqrt(0x1p-66 + 0x1p-51);
  EXPECT_NEAR(outputs[0].Values()[0], exact, 2 * kFloat32.Ulp(exact));
}

}  // namespace
}  // namespace treefold::test
