#include "kernels/reduce/cuda/host/launch_choice.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "kernels/math/elements.h"
#include "kernels/reduce/functions/arg_extreme.h"
#include "kernels/reduce/functions/cross_entropy.h"
#include "kernels/reduce/functions/normalize.h"
#include "kernels/reduce/functions/normalize_backward.h"
#include "kernels/reduce/functions/product.h"
#include "kernels/reduce/functions/softmax.h"
#include "kernels/reduce/functions/softmax_backward.h"
#include "tests/support/data/random.h"

namespace treefold::cuda {
namespace {

constexpr DeviceLimits kH100 = {.multiprocessors = 132, .cluster_blocks = 16};
constexpr DeviceLimits kA100 = {.multiprocessors = 108, .cluster_blocks = 1};

constexpr Workload kSum = kWorkloadOf<Sum<float>, float>;
constexpr Workload kSoftmax = kWorkloadOf<Softmax<float>, float>;

ReducePlan Matrix(int64_t rows, int64_t length, int64_t row_stride,
                  int64_t element_stride) {
  ReducePlan plan = {.inputs = {{.dtype = DType::kFloat32}},
                     .dtype = DType::kFloat32,
                     .num_rows = rows,
                     .row_length = length,
                     .reduced_rank = 1,
                     .kept_rank = 1,
                     .axes = {{length}, {rows}}};
  std::ranges::fill(plan.axes[0].strides, element_stride);
  std::ranges::fill(plan.axes[1].strides, row_stride);
  return plan;
}

ReducePlan Rows(int64_t rows, int64_t length) {
  return Matrix(rows, length, length, 1);
}
ReducePlan Columns(int64_t rows, int64_t length) {
  return Matrix(rows, length, 1, rows);
}
ReducePlan Sliced(int64_t rows, int64_t length) {
  return Matrix(rows, length, 2 * length, 2);
}

template <template <class> class... Reducers>
std::vector<Workload> WorkloadsOf() {
  return {kWorkloadOf<Reducers<float>, BFloat16>...,
          kWorkloadOf<Reducers<float>, float>...,
          kWorkloadOf<Reducers<double>, double>...,
          kWorkloadOf<Reducers<float>, General>...,
          kWorkloadOf<Reducers<double>, General>...};
}

struct Reach {
  int64_t rows;
  int64_t elements;
};

Reach ReachOfABlock(const Launch& launch, const Workload& workload) {
  if (launch.access == Access::kColumns) {
    const int width = 1 << launch.strips.width_log2;
    return {width,
            int64_t{launch.block_threads / width} << launch.strips.slice_log2};
  }
  const int threads = launch.rows.warps << launch.rows.lanes_log2;
  return {launch.block_threads / threads,
          int64_t{threads} * workload.row_packs(launch.access) *
              workload.pack_length()};
}

// The type that leaves a workload the least scratch.
DType NarrowestFor(const Workload& workload) {
  if (workload.is_general) {
    return workload.needs_tree ? DType::kFloat16 : DType::kInt8;
  }
  return workload.element_bytes == 2 ? DType::kFloat16 : DType::kFloat32;
}

void ExpectSound(ReducePlan plan, const Workload& workload,
                 const DeviceLimits& limits) {
  plan.dtype = plan.inputs[kInput].dtype = NarrowestFor(workload);
  const Launch launch = ChooseLaunch(plan, workload, limits);
  const Reach reach = ReachOfABlock(launch, workload);
  EXPECT_EQ(launch.row_blocks, (plan.num_rows + reach.rows - 1) / reach.rows);
  EXPECT_EQ(launch.chunks,
            (plan.row_length + reach.elements - 1) / reach.elements);
  EXPECT_EQ(launch.chunks == 1, launch.merge_site == MergeSite::kNone);
  // Each chunk must be a subtree.
  EXPECT_TRUE(launch.chunks == 1 ||
              std::has_single_bit<uint64_t>(reach.elements));
  if (launch.merge_site == MergeSite::kCluster) {
    EXPECT_LE(launch.chunks, limits.cluster_blocks);
  }
  if (launch.access == Access::kColumns) {
    EXPECT_LE(int64_t{1} << launch.strips.slice_log2,
              (workload.column_packs() * workload.pack_length())
                  << workload.column_tiles_log2());
  } else {
    EXPECT_LE(launch.block_threads,
              workload.max_warps(launch.access) * kWarpLanes);
    EXPECT_TRUE(launch.access != Access::kShortRows || launch.rows.warps == 1);
    EXPECT_TRUE(launch.access != Access::kLongRows ||
                launch.rows.lanes_log2 == kWarpLanesLog2);
  }
  EXPECT_TRUE(!workload.is_general || launch.access == Access::kColumns ||
              launch.access == Access::kStridedRows);
  const int64_t input_bytes =
      plan.num_rows * plan.row_length * Info(plan.inputs[kInput].dtype).bytes;
  EXPECT_LE(launch.scratch_bytes, input_bytes / 100 + (1 << 20));
}

TEST(LaunchChoice, CoversAnySizeWithinTheLimits) {
  test::Random random(1);
  const std::vector<Workload> workloads =
      WorkloadsOf<Sum, ArgMax, Mean, ExpSum, Softmax, Product, Variance,
                  Standardize, CrossEntropyBackward, SoftmaxBackward,
                  NormWeightBackward>();
  for (int i = 0; i < 20'000 && !HasFailure(); ++i) {
    const int length_log2 = random.Between(0, 36);
    const int64_t length = 1 + random.Below(int64_t{1} << length_log2);
    const int64_t rows =
        1 + random.Below(int64_t{1} << random.Between(0, 36 - length_log2));
    const int64_t number = random.Below(std::ssize(workloads));
    SCOPED_TRACE(absl::StrFormat("%d x %d, workload %d", rows, length, number));
    for (const auto layout : {Rows, Columns, Sliced}) {
      ExpectSound(layout(rows, length), workloads[number], kH100);
      ExpectSound(layout(rows, length), workloads[number], kA100);
    }
  }
}

TEST(LaunchChoice, FollowsTheLayout) {
  EXPECT_EQ(ChooseLaunch(Rows(1000, 12), kSum, kH100).access,
            Access::kShortRows);
  EXPECT_EQ(ChooseLaunch(Rows(1000, 4000), kSum, kH100).access,
            Access::kLongRows);
  EXPECT_EQ(ChooseLaunch(Sliced(1000, 4000), kSum, kH100).access,
            Access::kStridedRows);
  EXPECT_EQ(ChooseLaunch(Columns(1000, 4000), kSum, kH100).access,
            Access::kColumns);
}

TEST(LaunchChoice, KeepsSoftmaxRowsOnChipWhileTheyFit) {
  const auto merge_site = [](int64_t length, DeviceLimits limits) {
    return ChooseLaunch(Rows(1000, length), kSoftmax, limits).merge_site;
  };
  EXPECT_EQ(merge_site(32'768, kA100), MergeSite::kNone);
  EXPECT_EQ(merge_site(32'769, kA100), MergeSite::kScratch);
  EXPECT_EQ(merge_site(524'288, kH100), MergeSite::kCluster);
  EXPECT_EQ(merge_site(524'289, kH100), MergeSite::kScratch);
}

TEST(LaunchChoice, KeepsGeneralRowsOnChipWhileTheyFit) {
  const auto expect_longest = [](int64_t length, const Workload& workload,
                                 DeviceLimits limits) {
    EXPECT_NE(ChooseLaunch(Rows(1000, length), workload, limits).merge_site,
              MergeSite::kScratch);
    EXPECT_EQ(ChooseLaunch(Rows(1000, length + 1), workload, limits).merge_site,
              MergeSite::kScratch);
  };
  expect_longest(262'144, kWorkloadOf<Standardize<float>, General>, kH100);
  expect_longest(16'384, kWorkloadOf<Standardize<float>, General>, kA100);
  expect_longest(131'072, kWorkloadOf<NormBackward<float>, General>, kH100);
  expect_longest(8'192, kWorkloadOf<NormBackward<float>, General>, kA100);
}

TEST(LaunchChoice, SpreadsFewLongRowsOverTheDevice) {
  for (const ReducePlan& plan : {Rows(1, 1 << 26), Columns(3, 1 << 24)}) {
    const Launch launch = ChooseLaunch(plan, kSum, kH100);
    EXPECT_GE(launch.row_blocks * launch.chunks, 8 * kH100.multiprocessors);
  }
}

TEST(LaunchChoice, PrefetchesOnlyWhatWillBeRead) {
  EXPECT_GT(ChooseLaunch(Rows(1000, 4000), kSoftmax, kH100).prefetch_bytes, 0);
  EXPECT_EQ(
      ChooseLaunch(Matrix(1000, 4000, 9000, 1), kSoftmax, kH100).prefetch_bytes,
      0);
}

}  // namespace
}  // namespace treefold::cuda
