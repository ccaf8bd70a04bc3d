// Results that the contract states outright, and inputs that other libraries
// get wrong. They hold the oracle to account as well as the kernels.

#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/compute.h"
#include "tests/support/formats.h"
#include "tests/support/oracle.h"

namespace treefold::test {
namespace {

using Numbers = std::vector<double>;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

class KnownAnswers : public testing::TestWithParam<Format> {
 protected:
  // `expected` has the numbers of each output.
  static void Expect(std::string_view op, const Numbers& row,
                     const std::vector<Numbers>& expected) {
    SCOPED_TRACE(testing::Message() << op << testing::PrintToString(row));
    const Tensor input = Tensor::Of(GetParam(), {std::ssize(row)}, row);
    const Outputs oracle = Oracle({op, input, {0}});
    ASSERT_EQ(oracle.size(), expected.size());
    Outputs outputs;
    for (size_t i = 0; i < oracle.size(); ++i) {
      outputs.push_back(
          Tensor::Of(oracle[i].format(), oracle[i].shape(), expected[i]));
      EXPECT_EQ(oracle[i].Read(), outputs[i].Read());
    }
    EXPECT_TRUE(Gives({op, input, {0}}, outputs));
  }

  static void Expect(std::string_view op, const Numbers& row, double expected) {
    Expect(op, row, std::vector<Numbers>{{expected}});
  }

  static void ExpectElements(std::string_view op, const Numbers& row,
                             const Numbers& expected) {
    Expect(op, row, std::vector<Numbers>(1, expected));
  }
};

INSTANTIATE_TEST_SUITE_P(, KnownAnswers, testing::ValuesIn(kFloatFormats),
                         [](const auto& test) {
                           return std::string(test.param.name);
                         });

TEST_P(KnownAnswers, NeighboursAreAddedFirst) {
  // Half a unit in the last place of `big`: one is lost, and two are not.
  const double big = 1024;
  const double half = GetParam().accumulator().Ulp(big) / 2;
  Expect("sum", {big, half, half, 0, -big}, 0);
  Expect("sum", {big, 0, half, half, -big}, 2 * half);
  Expect("sum", {0, 0, 0, 0, big, -big, half}, half);
}

TEST_P(KnownAnswers, SumsOfSpecialValues) {
  for (const std::string_view op : {"sum", "mean"}) {
    Expect(op, {-0.0, -0.0, -0.0}, -0.0);
    Expect(op, {-0.0, 0.0, -0.0}, 0.0);
    Expect(op, {1, kInf, 1}, kInf);
    Expect(op, {1, -kInf, 1}, -kInf);
    Expect(op, {kInf, 1, -kInf}, kNaN);
    Expect(op, {1, 2, kNaN}, kNaN);
  }
}

TEST_P(KnownAnswers, EmptyRows) {
  Expect("sum", {}, 0.0);
  Expect("mean", {}, kNaN);
  Expect("logsumexp", {}, -kInf);
  Expect("sum_exp", {}, {{-kInf}, {0}});
  ExpectElements("softmax", {}, {});
  EXPECT_TRUE(Gives({"sum", Tensor(GetParam(), {3, 0}), {-1}},
                    {Tensor::Of(GetParam(), {3}, {0, 0, 0})}));
}

TEST_P(KnownAnswers, MeansDoNotOverflow) {
  const double largest = GetParam().largest();
  Expect("mean", Numbers(4, 0.6 * largest), 0.6 * largest);
  Expect("mean", Numbers(1024, -largest), -largest);
  Expect("mean", {largest, largest, -largest, -largest}, 0);
}

TEST_P(KnownAnswers, ExtremesOfZeros) {
  for (const Numbers& zeros : {Numbers{-0.0, 0.0}, Numbers{0.0, -0.0}}) {
    Expect("max", zeros, 0.0);
    Expect("min", zeros, -0.0);
    Expect("max_with_index", zeros, {{0.0}, {0}});
    Expect("min_with_index", zeros, {{-0.0}, {0}});
  }
}

TEST_P(KnownAnswers, TheFirstOfEqualExtremesWins) {
  Expect("argmax", {1, 3, -2, 3, -2}, 1);
  Expect("argmin", {1, 3, -2, 3, -2}, 2);
  Expect("argmax", Numbers(100, -kInf), 0);
  Expect("argmin", Numbers(100, kInf), 0);
  Expect("argmax", {kInf, kNaN, kNaN}, 1);
  Expect("argmin", {-kInf, kNaN, kNaN}, 1);
}

TEST_P(KnownAnswers, OneNaNAnywhereWins) {
  constexpr int64_t kLength = 8192;
  constexpr int64_t kStep = 127;
  constexpr int64_t kRows = kLength / kStep + 1;
  Tensor input(GetParam(), {kRows, kLength});
  std::vector<uint64_t> bits(kRows * kLength, GetParam().Encode(1));
  Numbers positions(kRows);
  for (int64_t row = 0; row < kRows; ++row) {
    const int64_t position = row + 1 == kRows ? kLength - 1 : row * kStep;
    bits[row * kLength + position] =
        GetParam().sign_bit() * (row % 2) | GetParam().infinity() | (row + 1);
    positions[row] = static_cast<double>(position);
  }
  input.Write(bits);
  const Tensor nans = Tensor::Full(GetParam(), {kRows}, kNaN);
  const Tensor indices = Tensor::Of(kInt64, {kRows}, positions);
  EXPECT_TRUE(Gives({"max", input, {1}}, {nans}));
  EXPECT_TRUE(Gives({"min", input, {1}}, {nans}));
  EXPECT_TRUE(Gives({"max_with_index", input, {1}}, {nans, indices}));
  EXPECT_TRUE(Gives({"min_with_index", input, {1}}, {nans, indices}));
}

TEST_P(KnownAnswers, EverySixteenBitPatternSurvives) {
  // In a wider type, these are the top 16 bits.
  const Format& format = GetParam();
  std::vector<uint64_t> bits(1 << 16);
  std::iota(bits.begin(), bits.end(), 0);
  for (uint64_t& x : bits) x <<= 8 * format.bytes - 16;
  Tensor input(format, {1 << 16});
  input.Write(bits);
  const Tensor same = Tensor::Of(format, input.shape(), input.Values());
  const Tensor wide =
      Tensor::Of(format.accumulator(), input.shape(), input.Values());
  for (const std::string_view op : {"sum", "max", "min"}) {
    EXPECT_TRUE(Gives({op, input, {}}, {same}));
    EXPECT_TRUE(Gives(
        {.op = op, .input = input, .floats = format.accumulator()}, {wide}));
  }
}

TEST_P(KnownAnswers, LogSumExpOfOneElementIsThatElement) {
  const double largest = GetParam().largest();
  for (const double x : {0.0, 0.3, -88.0, 6e4, largest, -largest,
                         GetParam().Ulp(0), kInf, -kInf}) {
    Expect("logsumexp", {x}, x);
    Expect("logsumexp", {-kInf, x, -kInf}, x);
  }
}

// Equal elements sum exactly in pairs, so the logarithm's is the only error.
TEST(LogSumExp, RoundsOnceWhetherTheMaximumCancelsOrDominates) {
  for (int64_t count = 2; count <= 1 << 15; count *= 2) {
    const double log_count = std::log(static_cast<double>(count));
    for (const double wanted : {0.3, -0.3, -60.3, 1000.3}) {
      const double x = static_cast<float>(wanted - log_count);
      const Tensor input = Tensor::Full(kFloat32, {count}, x);
      EXPECT_NEAR(Compute({"logsumexp", input, {0}})[0].Values()[0],
                  x + log_count, 0.51 * kFloat32.Ulp(wanted));
    }
  }
}

TEST_P(KnownAnswers, LogitsWithNoFiniteMaximum) {
  Expect("logsumexp", Numbers(1000, -kInf), -kInf);
  Expect("logsumexp", {1, kInf, -kInf, kInf}, kInf);
  Expect("logsumexp", {kInf, kNaN}, kNaN);
  Expect("sum_exp", {-kInf, -kInf}, {{-kInf}, {0}});
  Expect("sum_exp", {1, kInf}, {{kInf}, {kInf}});
  Expect("sum_exp", {1, kNaN}, {{kNaN}, {kNaN}});
  for (const double x : {-kInf, kInf, kNaN}) {
    ExpectElements("softmax", {-kInf, x}, {kNaN, kNaN});
    ExpectElements("log_softmax", {-kInf, x}, {kNaN, kNaN});
  }
}

TEST_P(KnownAnswers, ALoneUnmaskedLogitIsCertain) {
  const double largest = GetParam().largest();
  for (const double x : {0.0, 0.7, -13.1, 1000.5, -5e4, largest}) {
    for (const double mask : {-kInf, -1e9, -largest}) {
      ExpectElements("softmax", {mask, x, mask}, {0, 1, 0});
      Expect("sum_exp", {mask, x, mask}, {{x}, {1}});
    }
    ExpectElements("log_softmax", {-kInf, x}, {-kInf, 0});
  }
}

TEST_P(KnownAnswers, EqualLogitsShareEquallyAtAnyOffset) {
  for (const double x : {0.0, -7.3, 6e4, GetParam().largest()}) {
    ExpectElements("softmax", Numbers(8, x), Numbers(8, 0.125));
    ExpectElements("log_softmax", {x, x}, Numbers(2, -std::log(2.0)));
  }
}

TEST(LongRows, MeanOfOnesIsOne) {
  EXPECT_TRUE(Gives({"mean", Tensor::Full(kFloat32, {1 << 25, 2}, 1), {0}},
                    {Tensor::Full(kFloat32, {2}, 1)}));
}

// The count rounds down, so the quotient would round up to infinity.
TEST(LongRows, MeanOfTheLargestNumberIsThatNumber) {
  const double largest = kFloat32.largest();
  EXPECT_TRUE(
      Gives({"mean", Tensor::Full(kFloat32, {(1 << 24) + 1}, largest), {0}},
            {Tensor::Full(kFloat32, {}, largest)}));
}

TEST(LongRows, SumDoesNotDrift) {
  EXPECT_TRUE(Gives({"sum", Tensor::Full(kFloat32, {1 << 24}, 0.3), {0}},
                    {Tensor::Full(kFloat32, {}, 5033165)}));
}

TEST(LongRows, SoftmaxSumsToOne) {
  Numbers logits(1 << 18, -14);
  logits[0] = 0;
  const Tensor input = Tensor::Of(kFloat32, {1 << 18}, logits);
  const Numbers p = Compute({"softmax", input, {0}})[0].Values();
  EXPECT_NEAR(std::reduce(p.begin(), p.end()), 1, 8 * kFloat32.Ulp(1));
}

TEST(LongRows, Float16TotalsDoNotOverflow) {
  const Tensor zeros = Tensor::Of(kFloat16, {1 << 17}, Numbers(1 << 17, 0));
  EXPECT_TRUE(Gives({"log_softmax", zeros, {0}},
                    {Tensor::Full(kFloat16, {1 << 17}, -std::log(1 << 17))}));
  EXPECT_TRUE(Gives({"mean", Tensor::Full(kFloat16, {1 << 17}, 2.773), {0}},
                    {Tensor::Full(kFloat16, {}, 2.773)}));
}

}  // namespace
}  // namespace treefold::test
