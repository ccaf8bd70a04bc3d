#include "kernels/reduce/cpu/schedule/schedule.h"

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/reduce/plan/planner.h"
#include "tests/kernels/reduce/routines_in_use.h"
#include "tests/support/views.h"

namespace treefold::cpu {
namespace {

Schedule ScheduleOf(std::string_view op, const OwnedView& input,
                    const std::vector<int64_t>& axes, int threads = 1,
                    const std::vector<const OwnedView*>& others = {}) {
  const Call call = CallOf(op, input, axes, /*keepdims=*/false, others);
  const Shape shape = OutputShape(call, 0);
  const TensorView output = {nullptr, OutputDType(call, 0), input.device,
                             shape};
  return MakeSchedule(
      MakeReducePlan(WithOutput(call, output), ElementOrder::kLogical),
      RoutinesInUse(call.method->function, input.dtype).footprint, threads);
}

TEST(Schedule, GivesTinyCallsNoThreadsAndNoScratch) {
  for (const std::string_view op : {"sum", "argmax", "logsumexp", "softmax"}) {
    for (const int64_t axis : {0, 1}) {
      const Schedule schedule = ScheduleOf(op, {{8, 40}}, {axis}, 64);
      EXPECT_EQ(schedule.threads, 1) << op;
      EXPECT_EQ(ScratchBytes(schedule), 0) << op;
    }
  }
}

TEST(Schedule, StartsThreadsSoonerForACostlyReducer) {
  EXPECT_EQ(ScheduleOf("sum", {{100, 1000}}, {1}, 4).threads, 1);
  EXPECT_EQ(ScheduleOf("logsumexp", {{100, 1000}}, {1}, 4).threads, 4);
}

TEST(Schedule, FollowsMemoryUnlessRowsAreVeryShort) {
  EXPECT_EQ(ScheduleOf("sum", {{1000, 100}}, {1}).layout, kRows);
  EXPECT_EQ(ScheduleOf("sum", {{1000, 100}}, {0}).layout, kColumns);
  EXPECT_EQ(ScheduleOf("sum", {{1000, 100}, {1, 1000}}, {0}).layout, kRows);
  EXPECT_EQ(ScheduleOf("sum", {{1000, 5}}, {1}).layout, kColumns);
}

TEST(Schedule, CutsFewRowsIntoSubtreesForAllThreads) {
  for (const Schedule& schedule :
       {ScheduleOf("sum", {{9'000'001}}, {0}, 6),
        ScheduleOf("sum", {{3'000'001, 3}}, {0}, 6)}) {
    EXPECT_EQ(schedule.threads, 6);
    EXPECT_GE(schedule.num_chunks, 6);
    EXPECT_TRUE(
        std::has_single_bit(static_cast<uint64_t>(schedule.chunk_length)));
  }
}

TEST(Schedule, SharesOutManyRowsWhole) {
  const Schedule schedule = ScheduleOf("sum", {{300, 30'000}}, {1}, 6);
  EXPECT_EQ(schedule.num_chunks, 0);
  EXPECT_EQ(schedule.batch_rows, 50);
}

TEST(Schedule, KeepsSoftmaxTermsOnlyWhileTheyStayInCache) {
  const auto store = [](DType dtype, int64_t length) {
    return ScheduleOf("softmax", {.shape = {64, length}, .dtype = dtype}, {1})
        .term_store;
  };
  EXPECT_EQ(store(DType::kFloat32, 100), TermStore::kWorkspace);
  EXPECT_EQ(store(DType::kFloat32, 150'000), TermStore::kOutput);
  EXPECT_EQ(store(DType::kBFloat16, 150'000), TermStore::kWorkspace);
  EXPECT_EQ(store(DType::kBFloat16, 10'000'000), TermStore::kNowhere);
  EXPECT_EQ(ScheduleOf("log_softmax", {{64, 100}}, {1}).term_store,
            TermStore::kNowhere);
}

TEST(Schedule, GathersSubtreesButTakesAMaximumRunByRun) {
  const OwnedView images = {{64, 8, 50, 50}};
  const Schedule sum = ScheduleOf("sum", images, {0, 2, 3});
  EXPECT_TRUE(std::has_single_bit(static_cast<uint64_t>(sum.fold_cuts.run)));
  EXPECT_EQ(ScheduleOf("max", images, {0, 2, 3}).fold_cuts.run, 50 * 50);
}

TEST(Schedule, WalksTheRunsOfManyChannelsInPlace) {
  const OwnedView images = {{64, 32, 50, 50}};
  EXPECT_EQ(ScheduleOf("mean", images, {0, 2, 3}).runs.length, 50 * 50);
  EXPECT_EQ(ScheduleOf("logsumexp", images, {0, 2, 3}).runs.length, 0);
}

TEST(Schedule, FoldsAGroupWholeButMapsItChannelByChannel) {
  const OwnedView weight = {{16, 4, 1}};
  const Schedule schedule =
      ScheduleOf("group_norm", {{8, 16, 4, 400}}, {2, 3}, 1, {&weight});
  EXPECT_EQ(schedule.fold_cuts.run, kPageLength);
  EXPECT_EQ(schedule.epilogue_cuts.run, 400);
}

TEST(Schedule, TransposesChannelsLastGroupsOnceForAllPasses) {
  const OwnedView image = {{16, 4, 10'000}, {4, 1, 64}};
  const Schedule schedule = ScheduleOf("group_norm", image, {1, 2});
  EXPECT_EQ(schedule.layout, kRows);
  EXPECT_EQ(schedule.batch_rows, 4);
  EXPECT_GE(schedule.fold_cuts.length, 40'000);
}

TEST(Schedule, GathersAChannelsLastImageACacheLineOfChannelsAtATime) {
  const OwnedView image = {{40, 3000}, {1, 40}};
  const Slabs slabs = ScheduleOf("sum", image, {0, 1}).slabs;
  EXPECT_EQ(slabs.End(0), 16 * 3000);
  EXPECT_EQ(slabs.End(16 * 3000), 32 * 3000);
  EXPECT_EQ(slabs.End(32 * 3000), 40 * 3000);
}

TEST(Schedule, SharesOutFewRowsWholeIfTheyNearlyGoRound) {
  EXPECT_EQ(ScheduleOf("softmax", {{7, 50'000}}, {1}, 2).num_chunks, 0);
  EXPECT_GT(ScheduleOf("softmax", {{3, 50'000}}, {1}, 2).num_chunks, 0);
}

TEST(Schedule, BatchesAlongTheNextAxisIfTheInnerOneIsShort) {
  EXPECT_EQ(ScheduleOf("sum", {{1000, 5, 3}}, {1}).batch_axis, 1);
  EXPECT_EQ(ScheduleOf("sum", {{1000, 5, 300}}, {1}).batch_axis, 0);
}

TEST(Schedule, KeepsSegmentsWithinAPage) {
  EXPECT_EQ(ScheduleOf("argmax", {{int64_t{1} << 40}}, {0}).fold_cuts.run,
            kPageLength);
}

}  // namespace
}  // namespace treefold::cpu
