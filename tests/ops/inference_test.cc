#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ops/call.h"
#include "tests/support/views.h"

namespace treefold {
namespace {

using enum absl::StatusCode;
using enum DType;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(OutputShape, DropsOrKeepsTheReducedAxes) {
  const OwnedView x = {{2, 3, 4}};
  EXPECT_THAT(OutputShape(CallOf("sum", x, {2, 0}), 0), ElementsAre(3));
  EXPECT_THAT(OutputShape(CallOf("sum", x, {2, 0}, /*keepdims=*/true), 0),
              ElementsAre(1, 3, 1));
  EXPECT_THAT(OutputShape(CallOf("sum", x, {0, 1, 2}), 0), IsEmpty());
  EXPECT_THAT(OutputShape(CallOf("sum", x, {}), 0), ElementsAre(2, 3, 4));
  const Call norm = CallOf("layer_norm", x, {1});
  EXPECT_THAT(OutputShape(norm, 0), ElementsAre(2, 3, 4));
  EXPECT_THAT(OutputShape(norm, 1), ElementsAre(2, 4));
}

std::vector<DType> TypesOf(std::string_view op, DType input,
                           std::optional<DType> asked = {}) {
  const OwnedView x = {.shape = {2}, .dtype = input};
  Call call = CallOf(op, x, {0});
  call.asked_dtype = asked;
  std::vector<DType> types(call.op->outputs.size());
  for (int i = 0; i < std::ssize(types); ++i) types[i] = OutputDType(call, i);
  return types;
}

TEST(OutputDType, FollowsTheCatalog) {
  EXPECT_THAT(TypesOf("max_with_index", kBFloat16),
              ElementsAre(kBFloat16, kInt64));
  EXPECT_THAT(TypesOf("max", kInt8), ElementsAre(kInt8));
  EXPECT_THAT(TypesOf("sum", kBool), ElementsAre(kInt64));
  EXPECT_THAT(TypesOf("prod", kUInt8), ElementsAre(kUInt64));
  EXPECT_THAT(TypesOf("sum", kComplex64), ElementsAre(kComplex64));
  EXPECT_THAT(TypesOf("rms_norm", kFloat16), ElementsAre(kFloat16, kFloat32));
}

TEST(OutputDType, IsTheAskedOneExceptForTruthsAndCounts) {
  EXPECT_THAT(TypesOf("sum", kInt32, kInt8), ElementsAre(kInt8));
  EXPECT_THAT(TypesOf("entropy", kFloat32, kFloat16), ElementsAre(kFloat16));
  EXPECT_THAT(TypesOf("any", kInt32, kInt8), ElementsAre(kBool));
  EXPECT_THAT(TypesOf("count_nonzero", kInt32, kInt8), ElementsAre(kInt64));
}

absl::Status CheckOutput(std::string_view op, const OwnedView& output,
                         int64_t length = 3) {
  const OwnedView x = {.shape = {2, length}, .dtype = kFloat16};
  return CheckOutputs(WithOutput(CallOf(op, x, {1}), output.view()));
}

TEST(CheckOutputs, OnlyValuesForEachRowMayBeWide) {
  EXPECT_TRUE(CheckOutput("sum", {{2}}).ok());
  EXPECT_TRUE(CheckOutput("entropy", {.shape = {2}, .dtype = kFloat16}).ok());
  EXPECT_THAT(CheckOutput("softmax", {{2, 3}}),
              IsError(kUnimplemented, "must be float16, not float32"));
  EXPECT_THAT(CheckOutput("argmax", {{2}}),
              IsError(kUnimplemented, "must be int64, not float32"));
  EXPECT_THAT(CheckOutput("sum", {.shape = {2}, .dtype = kFloat64}),
              IsError(kUnimplemented, "not float64"));
}

TEST(CheckOutputs, AnIndexMustFitButACountMayWrap) {
  const OwnedView bytes = {.shape = {2}, .dtype = kInt8};
  EXPECT_TRUE(CheckOutput("argmax", bytes, 128).ok());
  EXPECT_THAT(CheckOutput("argmax", bytes, 129),
              IsError(kUnimplemented, "not int8"));
  EXPECT_TRUE(CheckOutput("count_nonzero", bytes, 129).ok());
}

TEST(CheckOutputs, NamesWhatIsWrong) {
  EXPECT_THAT(CheckOutput("sum", {{2, 1}}),
              IsError(kInvalidArgument, "shape [2], not [2, 1]"));
  EXPECT_THAT(
      CheckOutput("sum", {.shape = {2}, .device = {DeviceType::kCuda, 1}}),
      IsError(kInvalidArgument, "on cpu:0, not cuda:1"));
}

}  // namespace
}  // namespace treefold
