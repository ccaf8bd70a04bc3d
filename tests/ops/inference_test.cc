#include "ops/inference.h"

#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/views.h"

namespace treefold {
namespace {

using enum absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(OutputShape, DropsOrKeepsTheReducedAxes) {
  const OwnedView x = {{2, 3, 4}};
  EXPECT_THAT(OutputShape(ReductionOf("sum", x, {2, 0})), ElementsAre(3));
  EXPECT_THAT(OutputShape(ReductionOf("sum", x, {2, 0}, /*keepdims=*/true)),
              ElementsAre(1, 3, 1));
  EXPECT_THAT(OutputShape(ReductionOf("sum", x, {0, 1, 2})), IsEmpty());
  EXPECT_THAT(OutputShape(ReductionOf("sum", x, {})), ElementsAre(2, 3, 4));
  EXPECT_THAT(OutputShape(ReductionOf("softmax", x, {1})),
              ElementsAre(2, 3, 4));
}

TEST(OutputDType, IsTheInputsExceptForIndices) {
  const OwnedView x = {.shape = {2}, .dtype = DType::kBFloat16};
  const Reduction reduction = ReductionOf("max_with_index", x, {0});
  EXPECT_EQ(OutputDType(reduction, 0), DType::kBFloat16);
  EXPECT_EQ(OutputDType(reduction, 1), DType::kInt64);
}

TEST(CheckReduction, ListsTheSupportedTypes) {
  const OwnedView x = {.shape = {2}, .dtype = DType::kInt64};
  EXPECT_THAT(CheckReduction(ReductionOf("softmax", x, {0})),
              IsError(kUnimplemented, "int64; it takes float16, bfloat16"));
}

TEST(CheckReduction, IndexOpsTakeOneAxisOrAll) {
  const OwnedView x = {{2, 3, 4}};
  EXPECT_TRUE(CheckReduction(ReductionOf("argmax", x, {1})).ok());
  EXPECT_TRUE(CheckReduction(ReductionOf("argmax", x, {0, 1, 2})).ok());
  EXPECT_THAT(CheckReduction(ReductionOf("argmax", x, {0, 1})),
              IsError(kInvalidArgument, "one axis or all, not 2 of 3"));
}

TEST(CheckReduction, ExtremesNeedElementsButNotRows) {
  const OwnedView x = {{3, 0}};
  EXPECT_TRUE(CheckReduction(ReductionOf("sum", x, {1})).ok());
  for (const std::string_view op :
       {"max", "min", "argmax", "argmin", "max_with_index", "min_with_index"}) {
    EXPECT_TRUE(CheckReduction(ReductionOf(op, x, {0})).ok());
    EXPECT_THAT(CheckReduction(ReductionOf(op, x, {1})),
                IsError(kInvalidArgument, "axis 1 is empty"));
  }
}

absl::Status CheckOutput(std::string_view op, const OwnedView& output) {
  const OwnedView x = {.shape = {2, 3}, .dtype = DType::kFloat16};
  return CheckOutputs(ReductionOf(op, x, {1}), {output.view()});
}

TEST(CheckOutputs, OnlyValuesForEachRowMayBeWide) {
  EXPECT_TRUE(CheckOutput("sum", {{2}}).ok());
  EXPECT_THAT(CheckOutput("softmax", {{2, 3}}),
              IsError(kUnimplemented, "must be float16, not float32"));
  EXPECT_THAT(CheckOutput("argmax", {{2}}),
              IsError(kUnimplemented, "must be int64, not float32"));
  EXPECT_THAT(CheckOutput("sum", {.shape = {2}, .dtype = DType::kFloat64}),
              IsError(kUnimplemented, "not float64"));
}

TEST(CheckOutputs, NamesWhatIsWrong) {
  EXPECT_THAT(CheckOutput("sum", {{2, 1}}),
              IsError(kInvalidArgument, "shape [2], not [2, 1]"));
  EXPECT_THAT(CheckOutput("sum_exp", {{2}}),
              IsError(kInvalidArgument, "2 outputs, not 1"));
  EXPECT_THAT(
      CheckOutput("sum", {.shape = {2}, .device = {DeviceType::kCuda, 1}}),
      IsError(kInvalidArgument, "on cpu:0, not cuda:1"));
}

}  // namespace
}  // namespace treefold
