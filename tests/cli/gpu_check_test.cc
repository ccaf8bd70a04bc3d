// What `python -m treefold check` does on a GPU, on the emulator.

#include <cstddef>
#include <stdexcept>

#include "backend/golden/gpu.h"
#include "backend/golden/runner.h"
#include "backend/golden/vectors.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace treefold::golden {
namespace {

// The conformance suite gives the emulator every vector. A sample is enough
// here.
constexpr size_t kStep = 13;

TEST(GpuCheck, ReproducesTheDigestsOnEachGpu) {
  for (const int ordinal : {0, 1}) {
    const Gpu gpu(ordinal);
    for (size_t i = ordinal * kStep; i < Vectors().size(); i += 2 * kStep) {
      const Vector& vector = Vectors()[i];
      EXPECT_EQ(DigestOn(gpu, vector), vector.digest)
          << vector.op << " of " << Info(vector.recipe.dtype).name;
    }
  }
}

TEST(GpuCheck, NamesTheCauseOfAFailure) {
  EXPECT_THAT([] { const Gpu gpu(2); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::HasSubstr("invalid device ordinal")));
}

}  // namespace
}  // namespace treefold::golden
