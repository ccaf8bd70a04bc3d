#include "backend/golden/vectors.h"
#include "gtest/gtest.h"
#include "tests/conformance/golden/digest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"

namespace treefold::test {
namespace {

TREEFOLD_KERNEL_SUITE(Golden);

TEST_P(Golden, BitsHaveNotChanged) {
  const Method method = GetParam().method();
  int checked = 0;
  for (const auto& [recipe, op, parameter, digest] : golden::Vectors()) {
    if (Info(recipe.dtype).name != GetParam().format.name || op != method.op ||
        parameter != method.parameter) {
      continue;
    }
    EXPECT_EQ(DigestOf(golden::Reductions(), recipe, method, Compute), digest)
        << recipe.name;
    ++checked;
  }
  EXPECT_GT(checked, 0) << "this kernel has no golden vector";
}

}  // namespace
}  // namespace treefold::test
