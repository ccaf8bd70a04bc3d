#include "ops/call.h"

#include <cmath>
#include <cstdint>
#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/views.h"

namespace treefold {
namespace {

using enum absl::StatusCode;
using enum DType;

absl::Status Checked(Call call) { return CheckCall(call); }

TEST(CheckCall, ListsTheSupportedTypes) {
  const OwnedView x = {.shape = {2}, .dtype = kInt64};
  Call call = CallOf("softmax", x, {0});
  EXPECT_THAT(Checked(call),
              IsError(kUnimplemented, "int64; it takes float16, bfloat16"));
  call.asked_dtype = kFloat32;
  EXPECT_TRUE(Checked(call).ok());
}

TEST(CheckCall, IndexOpsTakeOneAxisOrAll) {
  const OwnedView x = {{2, 3, 4}};
  EXPECT_TRUE(Checked(CallOf("argmax", x, {1})).ok());
  EXPECT_TRUE(Checked(CallOf("argmax", x, {0, 1, 2})).ok());
  EXPECT_THAT(Checked(CallOf("argmax", x, {0, 1})),
              IsError(kInvalidArgument, "one axis or all, not 2 of 3"));
}

TEST(CheckCall, ExtremesNeedElementsButNotRows) {
  const OwnedView x = {{3, 0}};
  EXPECT_TRUE(Checked(CallOf("sum", x, {1})).ok());
  for (const std::string_view op :
       {"max", "min", "minmax", "argmax", "argmin", "max_with_index",
        "min_with_index", "nanmax", "nanmin", "nanargmax", "nanargmin"}) {
    EXPECT_TRUE(Checked(CallOf(op, x, {0})).ok());
    EXPECT_THAT(Checked(CallOf(op, x, {1})),
                IsError(kInvalidArgument, "axis 1 is empty"));
  }
}

TEST(Call, AParameterMayPickTheMethod) {
  const OwnedView x = {{0}};
  Call norm = CallOf("vector_norm", x, {0});
  EXPECT_EQ(norm.method->function, "reduce::Norm");
  norm.attributes[0] = HUGE_VAL;
  EXPECT_TRUE(Checked(norm).ok());
  norm.attributes[0] = -HUGE_VAL;
  EXPECT_THAT(Checked(norm), IsError(kInvalidArgument, "of no elements"));
}

TEST(CheckCall, InputsBroadcastByTheirRoles) {
  const OwnedView x = {{2, 3, 4}};
  const auto check = [&](const OwnedView& weight, const OwnedView& inverse,
                         bool keepdims) {
    return Checked(
        CallOf("norm_backward", x, {1}, keepdims, {&x, &weight, &inverse}));
  };
  EXPECT_TRUE(check({{3, 1}}, {{2, 4}}, false).ok());
  EXPECT_TRUE(check({}, {{2, 1, 1}}, true).ok());
  EXPECT_THAT(check({}, {{2, 4}}, true),
              IsError(kInvalidArgument, "does not broadcast to [2, 1, 4]"));
}

absl::StatusOr<Shape> ShapeOf(std::string_view op, const OwnedView& x,
                              const OwnedView& y) {
  Call call(OpNamed(op));
  call.inputs = {&x.view(), &y.view()};
  const absl::Status status = SettleShape(call);
  if (!status.ok()) return status;
  return call.shape;
}

TEST(SettleShape, BroadcastsAmongAllInputs) {
  for (const std::string_view op : {"vecdot", "layer_norm", "add"}) {
    EXPECT_EQ(*ShapeOf(op, {{3, 1}}, {{2, 1, 4}}), Shape({2, 3, 4}));
    EXPECT_EQ(*ShapeOf(op, {{2, 0, 4}}, {{1, 4}}), Shape({2, 0, 4}));
    EXPECT_EQ(*ShapeOf(op, {}, {{0}}), Shape({0}));
    EXPECT_THAT(
        ShapeOf(op, {{2, 4}}, {{3}}).status(),
        IsError(kInvalidArgument, "[3], which does not broadcast with [2, 4]"));
  }
}

TEST(SettleShape, LetsOnlyAMapMixHostNumbersWithAGpu) {
  const OwnedView on_gpu = {.shape = {2}, .device = {DeviceType::kCuda, 1}};
  const OwnedView number;
  EXPECT_EQ(CallOf("add", number, {}, false, {&on_gpu}).device, on_gpu.device);
  const auto refused = IsError(kInvalidArgument, "on cuda:1, not cpu:0");
  EXPECT_THAT(ShapeOf("add", on_gpu, {{1}}).status(), refused);
  EXPECT_THAT(ShapeOf("vecdot", on_gpu, number).status(), refused);
}

TEST(CheckCall, RefusesImpossibleSizes) {
  constexpr int64_t kBig = int64_t{1} << 32;
  const auto check = [](const OwnedView& x, const OwnedView& y) {
    return Checked(CallOf("add", x, {}, false, {&y}));
  };
  EXPECT_TRUE(check({{INT64_MAX, 0}}, {}).ok());
  EXPECT_THAT(check({{2, 1}}, {{-1}}), IsError(kInvalidArgument, "negative"));
  EXPECT_THAT(check({{kBig, 1}}, {{kBig}}), IsError(kInvalidArgument, "2^63"));
  EXPECT_THAT(check({{0, kBig, kBig}}, {}), IsError(kInvalidArgument, "2^63"));
  const OwnedView column = {{kBig, 1}};
  const OwnedView row = {{kBig / 4}};
  EXPECT_THAT(Checked(CallOf("add", column, {}, false, {&row})),
              IsError(kInvalidArgument, "over 2^60"));
}

TEST(CheckCall, LimitsTheNumberOfClasses) {
  const OwnedView labels = {.dtype = kInt64};
  const auto check = [&](int64_t classes) {
    return Checked(CallOf("cross_entropy", {{classes}}, {0}, false, {&labels}));
  };
  EXPECT_TRUE(check(kMaxClasses).ok());
  EXPECT_THAT(check(kMaxClasses + 1),
              IsError(kInvalidArgument, "at most 1073741824 classes"));
}

TEST(Holds, IsTrueOnlyIfEveryValueFits) {
  EXPECT_TRUE(Holds(kFloat32, kBFloat16));
  EXPECT_TRUE(Holds(kInt16, kUInt8));
  EXPECT_TRUE(Holds(kInt8, kBool));
  EXPECT_FALSE(Holds(kFloat16, kBFloat16));
  EXPECT_FALSE(Holds(kBFloat16, kFloat16));
  EXPECT_FALSE(Holds(kInt64, kUInt64));
  EXPECT_FALSE(Holds(kUInt64, kInt8));
  EXPECT_FALSE(Holds(kFloat64, kInt8));
}

}  // namespace
}  // namespace treefold
