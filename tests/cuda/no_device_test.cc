// The real library, in a process that can see no GPU.

#include <array>
#include <cstdlib>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cuda/sum_call.h"

namespace treefold::test {
namespace {

TEST(WithoutADevice, ACallSaysWhatIsMissing) {
  std::array<float, 4> input = {};
  float output = 7;
  EXPECT_EQ(SumOnCuda(0, input.data(), input.size(), &output),
            TREEFOLD_DEVICE_ERROR);
  EXPECT_THAT(treefold_last_error(),
              testing::HasSubstr(std::getenv("EXPECTED_CAUSE")));
  EXPECT_EQ(output, 7);
}

}  // namespace
}  // namespace treefold::test
