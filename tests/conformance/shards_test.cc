// Rows cut into shards give the bits of the whole call.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

class Shards : public KernelTest {
 protected:
  // Some are empty, and some end on or beside a power of two.
  std::vector<int64_t> DrawLengths(int64_t row_length, int count) {
    std::vector<int64_t> ends(count, row_length);
    for (int i = 1; i < count; ++i) {
      const int64_t round =
          (int64_t{1} << random().Below(12)) + random().Between(-1, 1);
      ends[i] = random().OneIn(4) && count < 100
                    ? std::min(row_length, random().Pick({round, ends[i - 1]}))
                    : random().Below(row_length + 1);
    }
    std::ranges::sort(ends);
    std::adjacent_difference(ends.begin(), ends.end(), ends.begin());
    return ends;
  }

  void CheckInShards(const Case& c, int count) {
    if (HasFailure() || !Takes(c)) return;
    const Tensor input = MakeInput(c);
    Call call = MakeCall(c, input);
    const Outputs whole = Oracle(call);
    call.shards = DrawLengths(RowLength(c.shape, c.axes), count);
    EXPECT_TRUE(Gives(call, whole));
  }
};

TREEFOLD_INSTANTIATE(Shards, Registry({}));

TEST_P(Shards, AtRandomCutsOfAnyLayout) {
  for (int i = 0; i < 24; ++i) {
    Case c = DrawCase(4000, random());
    c.axes.assign(1, std::ranges::max_element(c.shape) - c.shape.begin());
    if (random().OneIn(3)) c.pattern = &random().Among(UnusualPatterns());
    CheckInShards(c, random().Between(1, 5));
  }
}

TEST_P(Shards, InEveryKindOfKernel) {
  for (const Case& c : EveryKindOfKernel()) {
    if (c.axes.size() == 1 && random().OneIn(2)) CheckInShards(c, 2);
  }
}

TEST_P(Shards, WithNoRowsOrEmptyOnes) {
  for (const Shape& shape : {Shape{0, 9}, Shape{9, 0}, Shape{9, 1}}) {
    CheckInShards({shape, {1}}, 3);
  }
}

using ManyShards = Shards;

std::vector<Registered> OfFloat32(std::vector<Registered> kernels) {
  std::erase_if(kernels,
                [](const auto& one) { return one.format != kFloat32; });
  return kernels;
}

TREEFOLD_INSTANTIATE(ManyShards,
                     OfFloat32(Registry({"sum", "mean", "max", "min", "argmax",
                                         "argmin", "var", "std", "vector_norm",
                                         "logsumexp", "softmax", "log_softmax",
                                         "cross_entropy"})));

TEST_P(ManyShards, For1024Ranks) {
  // The emulator takes a while over each launch, and each piece has one.
  const Case c = {.shape = {3, OnCpu() ? 50'257 : 1500}, .axes = {1}};
  const Tensor input = MakeInput(c);
  Call call = MakeCall(c, input);
  const Outputs whole = Compute(call);
  call.shards = DrawLengths(c.shape[1], 1024);
  EXPECT_TRUE(Gives(call, whole));
}

using ShardedLabels = Shards;

TREEFOLD_INSTANTIATE(ShardedLabels,
                     Registry({"cross_entropy", "cross_entropy_backward"}));

TEST_P(ShardedLabels, CountAlongTheWholeRow) {
  const Case c = {{9, 8}, {1}};
  const Tensor input = MakeInput(c);
  Call call = {.op = GetParam().op, .input = input, .axes = c.axes};
  call.others = {Tensor::Of(kInt64, {9}, {0, 1, 2, 3, 4, 5, 6, 7, -100})};
  if (call.op != "cross_entropy") {
    call.others.emplace_back(Tensor::Full(kFloat32, {9}, 2));
  }
  call.shards = {0, 3, 1, 0, 4};
  EXPECT_TRUE(Gives(call, Oracle(call)));
  for (const double label : {-1, 8}) {
    call.others[0] = Tensor::Of(kInt64, {9}, {0, 1, 2, 3, label, 5, 6, 7, 0});
    EXPECT_TRUE(OnCpu() ? FailsWith(call, "outside [0, 8)")
                        : Gives(call, Oracle(call)));
  }
}

}  // namespace
}  // namespace treefold::test
