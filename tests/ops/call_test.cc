#include "ops/reduction.h"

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

TEST(CheckReduction, ListsTheSupportedTypes) {
  const OwnedView x = {.shape = {2}, .dtype = kInt64};
  Reduction reduction = ReductionOf("softmax", x, {0});
  EXPECT_THAT(CheckReduction(reduction),
              IsError(kUnimplemented, "int64; it takes float16, bfloat16"));
  reduction.asked_dtype = kFloat32;
  EXPECT_TRUE(CheckReduction(reduction).ok());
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
       {"max", "min", "minmax", "argmax", "argmin", "max_with_index",
        "min_with_index", "nanmax", "nanmin", "nanargmax", "nanargmin"}) {
    EXPECT_TRUE(CheckReduction(ReductionOf(op, x, {0})).ok());
    EXPECT_THAT(CheckReduction(ReductionOf(op, x, {1})),
                IsError(kInvalidArgument, "axis 1 is empty"));
  }
}

TEST(Reduction, AParameterMayPickTheMethod) {
  const OwnedView x = {{0}};
  Reduction norm = ReductionOf("vector_norm", x, {0});
  EXPECT_EQ(norm.method()->reducer, "norm");
  norm.parameter = HUGE_VAL;
  EXPECT_TRUE(CheckReduction(norm).ok());
  norm.parameter = -HUGE_VAL;
  EXPECT_THAT(CheckReduction(norm),
              IsError(kInvalidArgument, "of no elements"));
}

TEST(CheckReduction, InputsBroadcastByTheirRoles) {
  const OwnedView x = {{2, 3, 4}};
  const auto check = [&](const OwnedView& weight, const OwnedView& inverse,
                         bool keepdims) {
    return CheckReduction(ReductionOf("norm_backward", x, {1}, keepdims,
                                      {&x, &weight, &inverse}));
  };
  EXPECT_TRUE(check({{3, 1}}, {{2, 4}}, false).ok());
  EXPECT_TRUE(check({}, {{2, 1, 1}}, true).ok());
  EXPECT_THAT(
      check({{3}}, {}, false),
      IsError(kInvalidArgument, "[3], which does not broadcast to [2, 3, 4]"));
  EXPECT_THAT(check({{1, 2, 3, 4}}, {}, false),
              IsError(kInvalidArgument, "weight"));
  EXPECT_THAT(check({}, {{2, 4}}, true),
              IsError(kInvalidArgument, "does not broadcast to [2, 1, 4]"));
}

TEST(CheckReduction, LimitsTheNumberOfClasses) {
  const OwnedView labels = {.dtype = kInt64};
  const auto check = [&](int64_t classes) {
    return CheckReduction(
        ReductionOf("cross_entropy", {{classes}}, {0}, false, {&labels}));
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
