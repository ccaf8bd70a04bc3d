// The emulator must fail the real kernels once a barrier is taken out of them.

#include <optional>

#include "gtest/gtest.h"
#include "tests/cuda/emulator/scheduler.h"
#include "tests/support/data/values.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

using emulator::Barrier;

void ExpectCaught(Barrier barrier, const Shape& shape, const Axes& axes) {
  Random random(1);
  Tensor input(kFloat32, shape);
  Fill(input, axes, kOrdinary, random);
  // One runs on the tuned kernels, and one on the general ones.
  for (const char* op : {"softmax", "layer_norm"}) {
    const Call call = {.op = op, .input = input, .axes = axes};
    const Outputs expected = Oracle(call);
    // The schedule differs each time.
    for (int run = 0; run < 10; ++run) {
      EXPECT_TRUE(Gives(call, expected));
      emulator::missing_barrier = barrier;
      EXPECT_FALSE(Gives(call, expected));
      emulator::missing_barrier = std::nullopt;
    }
  }
}

TEST(MissingBarrier, BetweenTheWarpsOfARow) {
  ExpectCaught(Barrier::kBlock, {2000}, {0});
}

TEST(MissingBarrier, BetweenTheSlicesOfAColumn) {
  ExpectCaught(Barrier::kBlock, {100, 40}, {0});
}

TEST(MissingBarrier, BetweenTheBlocksOfACluster) {
  ExpectCaught(Barrier::kCluster, {30'000}, {0});
}

TEST(MissingBarrier, BeforeAClusterHasStarted) {
  ExpectCaught(Barrier::kClusterStart, {30'000}, {0});
}

}  // namespace
}  // namespace treefold::test
