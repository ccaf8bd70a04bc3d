#include "ops/axis_set.h"

#include <cstdint>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/views.h"

namespace treefold {
namespace {

using enum absl::StatusCode;

TEST(AxisSet, NegativeAxesCountFromTheEnd) {
  const AxisSet set = AxisSet::Of({-1, 0}, 3).value();
  EXPECT_EQ(set.size(), 2);
  EXPECT_TRUE(set.contains(0));
  EXPECT_FALSE(set.contains(1));
  EXPECT_TRUE(set.contains(2));
}

TEST(AxisSet, HoldsEveryRank) {
  for (int rank = 0; rank <= kMaxRank; ++rank) {
    EXPECT_EQ(AxisSet::All(rank).size(), rank);
  }
  EXPECT_TRUE(AxisSet::Of({-1}, kMaxRank).value().contains(kMaxRank - 1));
}

TEST(AxisSet, NamesABadAxisAndTheRange) {
  EXPECT_THAT(AxisSet::Of({2}, 2).status(),
              IsError(kOutOfRange, "axis 2 is outside [-2, 2)"));
  for (const int64_t axis : {int64_t{-3}, int64_t{1} << 32, INT64_MIN}) {
    EXPECT_THAT(AxisSet::Of({axis}, 2).status(), IsError(kOutOfRange, "axis"));
  }
  EXPECT_THAT(AxisSet::Of({0}, 0).status(), IsError(kOutOfRange, "axis 0"));
}

TEST(AxisSet, RejectsARepeatInEitherSpelling) {
  EXPECT_THAT(AxisSet::Of({1, -1}, 2).status(),
              IsError(kInvalidArgument, "axis 1 is repeated"));
}

}  // namespace
}  // namespace treefold
