#include "tests/conformance/known_answers.h"

#include <cmath>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/data/formats.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {

void ExpectAnswers(const Call& call, const std::vector<Numbers>& expected) {
  const Outputs oracle = Oracle(call);
  ASSERT_EQ(oracle.size(), expected.size());
  Outputs outputs;
  for (size_t i = 0; i < oracle.size(); ++i) {
    outputs.push_back(
        Tensor::Of(oracle[i].format(), oracle[i].shape(), expected[i]));
    EXPECT_EQ(oracle[i].Read(), outputs[i].Read())
        << "in the oracle's output " << i;
  }
  EXPECT_TRUE(Gives(call, outputs));
}

void KnownAnswers::ExpectOutputs(std::string_view op, const Numbers& row,
                                 const std::vector<Numbers>& expected,
                                 std::optional<double> parameter) {
  SCOPED_TRACE(testing::Message() << op << testing::PrintToString(row));
  ExpectAnswers({.op = op,
                 .input = Vector(row),
                 .axes = {0},
                 .parameter = parameter,
                 .max_outputs = static_cast<int>(expected.size())},
                expected);
}

namespace {

INSTANTIATE_TEST_SUITE_P(, KnownAnswers, testing::ValuesIn(kFloatFormats),
                         testing::PrintToStringParamName());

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
  ExpectOutputs("sum_exp", {}, {{-kInf}, {0}});
  ExpectElements("softmax", {}, {});
  for (const std::string_view op :
       {"nansum", "any", "count_nonzero", "sum_of_squares"}) {
    Expect(op, {}, 0.0);
  }
  for (const double order : {0.0, 1.0, 2.0, kInf}) {
    Expect("vector_norm", {}, 0.0, order);
  }
  for (const std::string_view op : {"nanmean", "var", "std", "entropy"}) {
    Expect(op, {}, kNaN);
  }
  Expect("prod", {}, 1);
  Expect("all", {}, 1);
  ExpectOutputs("layer_norm", {}, {{}, {kNaN}, {kNaN}, {kNaN}});
  EXPECT_TRUE(Gives({"sum", Tensor(GetParam(), {3, 0}), {-1}},
                    {Tensor::Of(GetParam(), {3}, {0, 0, 0})}));
}

TEST_P(KnownAnswers, ExtremesOfZeros) {
  for (const Numbers& zeros : {Numbers{-0.0, 0.0}, Numbers{0.0, -0.0}}) {
    Expect("max", zeros, 0.0);
    Expect("min", zeros, -0.0);
    ExpectOutputs("max_with_index", zeros, {{0.0}, {0}});
    ExpectOutputs("minmax", zeros, {{-0.0}, {0.0}});
    ExpectOutputs("min_with_index", zeros, {{-0.0}, {0}});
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
  EXPECT_TRUE(Gives({"minmax", input, {1}}, {nans, nans}));
  EXPECT_TRUE(Gives({"max_with_index", input, {1}}, {nans, indices}));
  EXPECT_TRUE(Gives({"min_with_index", input, {1}}, {nans, indices}));
}

TEST_P(KnownAnswers, NaNsCanBeSkipped) {
  const Numbers row = {kNaN, 4, -1, kNaN, 4, -1};
  Expect("nansum", row, 6);
  Expect("nanmean", row, 1.5);
  Expect("nanmax", row, 4);
  Expect("nanmin", row, -1);
  Expect("nanargmax", row, 1);
  Expect("nanargmin", row, 2);
  Expect("nanargmax", {kNaN, -kInf}, 1);
  Expect("nanmax", {-0.0, kNaN, 0.0}, 0.0);
  Expect("nansum", {kInf, kNaN, -kInf}, kNaN);
  const Numbers gaps(100, kNaN);
  Expect("nansum", gaps, 0.0);
  for (const std::string_view op : {"nanmean", "nanmax", "nanmin"}) {
    Expect(op, gaps, kNaN);
  }
  Expect("nanargmax", gaps, -1);
  Expect("nanargmin", gaps, -1);
}

TEST_P(KnownAnswers, OnlyZerosAreFalse) {
  const Numbers truths = {kNaN, GetParam().Ulp(0), -kInf, 0.5};
  Expect("all", truths, 1);
  Expect("count_nonzero", truths, 4);
  Expect("vector_norm", truths, 4, 0);
  Expect("all", {1, -0.0}, 0);
  Expect("any", {0.0, -0.0}, 0);
  Expect("any", {0, kNaN}, 1);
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
  ExpectOutputs("sum_exp", {-kInf, -kInf}, {{-kInf}, {0}});
  ExpectOutputs("sum_exp", {1, kInf}, {{kInf}, {kInf}});
  ExpectOutputs("sum_exp", {1, kNaN}, {{kNaN}, {kNaN}});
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
      ExpectOutputs("sum_exp", {mask, x, mask}, {{x}, {1}});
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

TEST_P(KnownAnswers, EntropyPassesOverMaskedLogits) {
  for (const double mask : {-kInf, -1e9, -GetParam().largest()}) {
    Expect("entropy", {mask, 7, mask}, 0.0);
    Expect("entropy", {7, mask, 7}, std::log(2.0));
    ExpectAnswers({"entropy_backward",
                   Vector({7, mask, 7}),
                   {0},
                   false,
                   {Tensor::Full(GetParam(), {}, 1)}},
                  {{0, 0, 0}});
  }
  Expect("entropy", {-kInf, -kInf}, kNaN);
}

TEST_P(KnownAnswers, AnIgnoredRowCostsNothingWhateverItHolds) {
  const Tensor logits =
      Tensor::Of(GetParam(), {3, 2}, {5, 5, kNaN, kInf, 0, -kInf});
  Call call = {"cross_entropy",
               logits,
               {1},
               false,
               {Tensor::Of(kInt64, {3}, {1, -100, 1})}};
  ExpectAnswers(call, {{std::log(2.0), 0, kInf}});
  call.op = "cross_entropy_backward";
  call.others.emplace_back(Tensor::Of(GetParam(), {3}, {4, kNaN, 1}));
  ExpectAnswers(call, {{2, -2, 0, 0, 1, -1}});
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

TEST(LongRows, NormDoesNotDrift) {
  EXPECT_TRUE(
      Gives({"vector_norm", Tensor::Full(kFloat32, {1 << 26}, 0.3), {0}},
            {Tensor::Full(kFloat32, {}, 2457.6)}));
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
  const Tensor losses =
      Compute({.op = "cross_entropy",
               .input = Tensor::Full(kFloat16, {32'768, 16}, 0),
               .axes = {1},
               .others = {Tensor::Full(kInt64, {}, 3)},
               .floats = kFloat16})[0];
  EXPECT_TRUE(
      Gives({"mean", losses, {0}}, {Tensor::Full(kFloat16, {}, 2.773)}));
}

}  // namespace
}  // namespace treefold::test
