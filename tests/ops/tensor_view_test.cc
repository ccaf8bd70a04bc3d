#include "ops/tensor_view.h"

#include <array>
#include <cstdint>
#include <set>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/data/random.h"
#include "tests/support/views.h"

namespace treefold {
namespace {

using enum absl::StatusCode;

TEST(TensorView, NullStridesAreRowMajor) {
  const OwnedView x = {{2, 3, 4}};
  EXPECT_EQ(x.view().stride(0), 12);
  EXPECT_EQ(x.view().stride(1), 4);
  EXPECT_EQ(x.view().stride(2), 1);
}

TEST(ExtentOf, FollowsNegativeStrides) {
  std::array<float, 20> data{};
  const Extent extent =
      ExtentOf(OwnedView{{2, 3}, {-10, 2}, &data[12]}.view()).value();
  EXPECT_EQ(extent.begin, reinterpret_cast<uintptr_t>(&data[2]));
  EXPECT_EQ(extent.end, reinterpret_cast<uintptr_t>(&data[17]));
}

TEST(ExtentOf, NeedsDataOnlyIfThereAreElements) {
  const Extent empty = ExtentOf(OwnedView{{3, 0}}.view()).value();
  EXPECT_FALSE(empty.Overlaps({0, UINTPTR_MAX}));
  EXPECT_THAT(ExtentOf(OwnedView{{3}}.view()).status(),
              IsError(kInvalidArgument, "no data"));
}

TEST(ExtentOf, RejectsStridesThatLeaveTheAddressSpace) {
  float element = 0;
  for (const int64_t stride : {INT64_MAX, INT64_MIN, -(int64_t{1} << 58)}) {
    EXPECT_THAT(ExtentOf(OwnedView{{3}, {stride}, &element}.view()).status(),
                IsError(kInvalidArgument, "address space"));
  }
}

TEST(Extent, NeighboursDoNotOverlap) {
  EXPECT_FALSE((Extent{8, 16}.Overlaps({16, 24})));
  EXPECT_TRUE((Extent{8, 17}.Overlaps({16, 24})));
}

TEST(MayOverlapItself, PassesSlicesAndPermutations) {
  EXPECT_FALSE(MayOverlapItself(OwnedView{{3, 4}, {-2, 7}}.view()));
  EXPECT_FALSE(MayOverlapItself(OwnedView{{1, 4}, {0, 1}}.view()));
  EXPECT_FALSE(MayOverlapItself(OwnedView{{0, 4}, {0, 0}}.view()));
}

TEST(MayOverlapItself, MissesNoOverlap) {
  test::Random random(1);
  for (int i = 0; i < 2000; ++i) {
    OwnedView x;
    std::set<int64_t> offsets = {0};
    size_t count = 1;
    for (int axis = 0; axis < 3; ++axis) {
      x.shape.push_back(random.Between(1, 4));
      x.strides.push_back(random.Between(-12, 12));
      count *= x.shape.back();
      for (const int64_t offset : std::set(offsets)) {
        for (int64_t j = 1; j < x.shape.back(); ++j) {
          offsets.insert(offset + j * x.strides.back());
        }
      }
    }
    ASSERT_TRUE(offsets.size() == count || MayOverlapItself(x.view()));
  }
}

}  // namespace
}  // namespace treefold
