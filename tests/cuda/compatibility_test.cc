// Which drivers and GPUs a build accepts, through the stand-in driver.

#include "kernels/cuda/launch/compatibility.h"

#include <array>
#include <cstdlib>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernels/cuda/launch/driver.h"

namespace treefold::cuda {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr std::array kArchitectures = {80, 90, 100};

std::string Obstacle(int toolkit, int driver, int gpu, int ordinal = 0) {
  setenv("STAND_IN_VERSION", std::to_string(driver).c_str(), 1);
  setenv("STAND_IN_GPU", std::to_string(gpu).c_str(), 1);
  const Build build = {toolkit, kArchitectures};
  return std::string(
      CheckCompatibility(build, LoadDriver(), ordinal).message());
}

TEST(Compatibility, AcceptsEveryGpuFromTheOldestThatItWasBuiltFor) {
  for (const int gpu : {80, 86, 89, 90, 100, 103, 120}) {
    EXPECT_EQ(Obstacle(13000, 13000, gpu), "");
  }
  EXPECT_THAT(Obstacle(13000, 13000, 75),
              AllOf(HasSubstr("sm_75"), HasSubstr("use a GPU of sm_80")));
}

TEST(Compatibility, NeedsADriverOfTheToolkitsMajorVersion) {
  EXPECT_EQ(Obstacle(13020, 13000, 90), "");
  EXPECT_THAT(Obstacle(13000, 12080, 90),
              AllOf(HasSubstr("CUDA 12.8"), HasSubstr("needs 13.0; update")));
}

TEST(Compatibility, NeedsADriverThatReadsCompressedKernels) {
  EXPECT_EQ(Obstacle(12080, 12040, 90), "");
  EXPECT_THAT(Obstacle(12080, 12020, 90), HasSubstr("needs 12.4"));
}

TEST(Compatibility, NeedsADriverAsNewAsTheToolkitToCompilePtx) {
  EXPECT_THAT(Obstacle(13020, 13000, 120), HasSubstr("needs 13.2"));
}

TEST(Compatibility, NamesWhatIsMissing) {
  EXPECT_THAT(Obstacle(13000, 13000, 90, /*ordinal=*/1),
              HasSubstr("device 1 (invalid device ordinal)"));
  EXPECT_THAT(CheckCompatibility({13000, kArchitectures}, nullptr, 0).message(),
              HasSubstr("no NVIDIA driver; install one"));
}

}  // namespace
}  // namespace treefold::cuda
