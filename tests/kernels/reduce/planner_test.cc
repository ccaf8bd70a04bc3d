#include "kernels/reduce/plan/planner.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/data/cases.h"
#include "tests/support/data/tensor.h"
#include "tests/support/views.h"

namespace treefold {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

ReducePlan PlanSum(OwnedView input, const std::vector<int64_t>& axes,
                   ElementOrder order = ElementOrder::kLogical) {
  static std::array<float, 1000> memory;
  input.data = &memory[500];
  const Call call = CallOf("sum", input, axes);
  const Shape shape = OutputShape(call, 0);
  const OwnedView output = {
      {shape.begin(), shape.end()}, {}, memory.data(), input.dtype};
  return MakeReducePlan(WithOutput(call, output.view()), order);
}

// The size and the input's stride on each axis, innermost first.
std::vector<std::pair<int64_t, int64_t>> AxesOf(const Indexer& indexer) {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (const Axis& axis : absl::MakeSpan(indexer.axes, indexer.rank)) {
    axes.emplace_back(axis.size, axis.strides[kInput]);
  }
  return axes;
}

TEST(Planner, MergesAxesThatStepEvenly) {
  const ReducePlan plan = PlanSum({{2, 3, 1, 4, 5}}, {3, 4});
  EXPECT_THAT(AxesOf(plan.reduced()), ElementsAre(Pair(20, 1)));
  EXPECT_THAT(AxesOf(plan.kept()), ElementsAre(Pair(6, 20)));
  EXPECT_FALSE(plan.is_columns());
}

TEST(Planner, KeepsAxesThatAnotherSeparates) {
  const ReducePlan plan = PlanSum({{2, 3, 4, 5}}, {0, 2, 3});
  EXPECT_THAT(AxesOf(plan.reduced()), ElementsAre(Pair(20, 1), Pair(2, 60)));
  EXPECT_EQ(plan.row_length, 40);
  EXPECT_EQ(plan.num_rows, 3);
}

TEST(Planner, FindsColumnsFromStrides) {
  EXPECT_TRUE(PlanSum({{4, 5}}, {0}).is_columns());
  EXPECT_TRUE(PlanSum({{4, 5}, {1, 4}}, {1}).is_columns());
  EXPECT_FALSE(PlanSum({{4, 5}, {1, 4}}, {0}).is_columns());
  EXPECT_FALSE(PlanSum({{4, 5}, {0, 2}}, {1}).is_columns());
}

TEST(Planner, ReordersARowOnlyIfAllowed) {
  const OwnedView x = {{4, 5}, {-1, 4}};
  EXPECT_THAT(AxesOf(PlanSum(x, {0, 1}).reduced()),
              ElementsAre(Pair(5, 4), Pair(4, -1)));
  EXPECT_THAT(AxesOf(PlanSum(x, {0, 1}, ElementOrder::kMemory).reduced()),
              ElementsAre(Pair(20, 1)));
}

TEST(Planner, GivesScalarsAndEmptyRowsAnAxis) {
  const ReducePlan scalar = PlanSum({}, {});
  EXPECT_THAT(AxesOf(scalar.reduced()), ElementsAre(Pair(1, 1)));
  EXPECT_THAT(AxesOf(scalar.kept()), ElementsAre(Pair(1, 1)));
  const ReducePlan empty = PlanSum({{3, 0}}, {1});
  EXPECT_EQ(empty.row_length, 0);
  EXPECT_EQ(empty.num_rows, 3);
}

TEST(Planner, MakesRowsOfTheRealAndImaginaryParts) {
  const ReducePlan plan =
      PlanSum({.shape = {4, 5}, .dtype = DType::kComplex64}, {0});
  EXPECT_EQ(plan.dtype, DType::kFloat32);
  EXPECT_THAT(AxesOf(plan.reduced()), ElementsAre(Pair(4, 10)));
  EXPECT_THAT(AxesOf(plan.kept()), ElementsAre(Pair(10, 1)));
}

TEST(Planner, KeepsAxesThatAWeightSeparatesAndFillsAnAbsentBias) {
  const OwnedView x = {{2, 3, 4}};
  const OwnedView weight = {{3, 1}};
  const ReducePlan plan = MakeReducePlan(
      WithOutput(CallOf("group_norm", x, {1, 2}, false, {&weight}), x.view()),
      ElementOrder::kLogical);
  EXPECT_THAT(AxesOf(plan.reduced()), ElementsAre(Pair(4, 1), Pair(3, 4)));
  EXPECT_TRUE(plan.inputs[2].is_absent);
  EXPECT_TRUE(std::signbit(plan.inputs[2].filler));
}

TEST(KernelDType, LeavesOutOnlyConversionsThatChangeNothing) {
  using enum DType;
  const auto read_as = [](std::string_view op, DType given, DType asked) {
    const OwnedView x = {.shape = {2}, .dtype = given};
    const bool takes_two = op == "vecdot";
    Call call = CallOf(op, x, {0}, false, {takes_two ? &x : nullptr});
    call.asked_dtype = asked;
    EXPECT_EQ(CheckCall(call), absl::OkStatus());
    return call.kernel_dtype;
  };
  EXPECT_EQ(read_as("sum", kBFloat16, kFloat32), kBFloat16);
  EXPECT_EQ(read_as("sum", kUInt8, kInt64), kUInt8);
  EXPECT_EQ(read_as("sum", kFloat32, kFloat64), kFloat64);
  EXPECT_EQ(read_as("sum", kInt32, kInt8), kInt8);
  EXPECT_EQ(read_as("softmax", kBFloat16, kFloat32), kFloat32);
  EXPECT_EQ(read_as("vecdot", kBFloat16, kFloat32), kFloat32);
  EXPECT_EQ(read_as("any", kFloat32, kFloat32), kBool);
}

TEST(Indexer, CountsPast32Bits) {
  constexpr int64_t kBig = int64_t{1} << 33;
  const std::array<Axis, 2> axes = {{{kBig, {2, 0}}, {5, {-1, 7}}}};
  const Indexer indexer = {axes.data(), 2};
  EXPECT_EQ(indexer.Offset(4 * kBig - 1, kInput), 2 * (kBig - 1) - 3);
  EXPECT_EQ(indexer.Offset(4 * kBig - 1, 1), 21);
}

// A tensor in which each address holds a number of its own.
test::Tensor Numbered(const test::Shape& shape, const test::Layout& layout) {
  std::vector<double> numbers(test::NumElements(shape));
  std::iota(numbers.begin(), numbers.end(), 0);
  return test::Tensor::Of(test::kFloat32, shape, numbers).With(layout);
}

OwnedView ViewOf(const test::Tensor& tensor) {
  return {tensor.shape(), tensor.strides(), tensor.View().data};
}

// The elements of one input that each output element depends on.
using Sources = std::map<double, std::vector<double>>;

Sources SourcesIn(const ReducePlan& plan, int input) {
  Sources sources;
  for (int64_t row = 0; row < plan.num_rows; ++row) {
    for (int64_t i = 0; i < plan.row_length; ++i) {
      const auto at = [&](const void* data, int operand) {
        return static_cast<const float*>(
            data)[plan.kept().Offset(row, operand) +
                  plan.reduced().Offset(i, operand)];
      };
      sources[at(plan.outputs[0].data, kFirstOutput)].push_back(
          at(plan.inputs[input].data, input));
    }
  }
  return sources;
}

TEST(Planner, PairsEachOutputWithItsOwnElements) {
  test::Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const test::Case c = test::DrawCase(200, random);
    const test::Tensor input = Numbered(c.shape, c.input);
    const OwnedView input_view = ViewOf(input);
    const bool elementwise = random.OneIn(3);
    test::Shape part = c.shape;
    for (int64_t& size : part) size = random.Pick<int64_t>({1, size, size});
    part.erase(part.begin(), part.begin() + random.Below(2));
    const test::Tensor other =
        Numbered(part, test::DrawLayout(part, 0, random));
    const OwnedView other_view = ViewOf(other);
    const Call call =
        CallOf(elementwise ? "softmax_backward" : "vecdot", input_view, c.axes,
               random.OneIn(2), {&other_view});
    const Shape shape = OutputShape(call, 0);
    const test::Tensor output =
        Numbered({shape.begin(), shape.end()}, c.output);
    const ElementOrder order =
        random.Pick({ElementOrder::kLogical, ElementOrder::kMemory});
    const int number = random.Between(0, 1);
    Sources actual = SourcesIn(
        MakeReducePlan(WithOutput(call, ViewOf(output).view()), order), number);

    const test::Axes row_axes = elementwise ? test::Axes{} : c.axes;
    const std::vector<double> elements =
        (number == 0 ? input : other).BroadcastTo(c.shape).Values(row_axes);
    const auto length = static_cast<size_t>(test::RowLength(c.shape, row_axes));
    Sources expected;
    for (size_t i = 0; i < elements.size(); ++i) {
      const size_t row = i / length;
      expected[static_cast<double>(row)].push_back(elements[i]);
    }
    if (order == ElementOrder::kMemory) {
      for (auto& [row, list] : actual) std::ranges::sort(list);
      for (auto& [row, list] : expected) std::ranges::sort(list);
    }
    ASSERT_EQ(actual, expected) << input.Describe();
  }
}

}  // namespace
}  // namespace treefold
