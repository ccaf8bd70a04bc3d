#include "backend/golden/vectors.h"
#include "gtest/gtest.h"
#include "tests/conformance/golden/digest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/conformance/map/map_ops.h"
#include "tests/support/device/compute.h"

namespace treefold::test {
namespace {

using MapGolden = testing::TestWithParam<MapKernel>;

TREEFOLD_INSTANTIATE(MapGolden, AllMapKernels());

TEST_P(MapGolden, BitsHaveNotChanged) {
  const MapOp& op = *GetParam().op;
  int checked = 0;
  for (const golden::Vector& vector : golden::Vectors()) {
    if (vector.op != op.name ||
        Info(vector.recipe.dtype).name != GetParam().format.name)
      continue;
    EXPECT_EQ(DigestOfMap(vector.recipe, op.name, op.num_inputs, Compute),
              vector.digest)
        << vector.recipe.name;
    ++checked;
  }
  EXPECT_GT(checked, 0)
      << "this kernel has no golden vector: run ./dev generate";
}

}  // namespace
}  // namespace treefold::test
