// What the host checks and arranges around a launch, on the emulator.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cuda/sum_call.h"
#include "tests/support/device/compute.h"

namespace treefold::test {
namespace {

using testing::HasSubstr;

class LaunchPath : public testing::Test {
 protected:
  static constexpr int kLength = 100;
  static constexpr float kUntouched = 7;

  LaunchPath() {
    cudaMalloc(reinterpret_cast<void**>(&output_),
               (1 + kLength) * sizeof(float));
    *output_ = kUntouched;
    std::fill_n(input(), kLength, 2);
  }
  ~LaunchPath() override { cudaFree(output_); }

  float* output() { return output_; }
  float* input() { return output_ + 1; }

 private:
  float* output_ = nullptr;
};

TEST_F(LaunchPath, LeavesTheCurrentDeviceAsItWas) {
  ASSERT_EQ(SumOnCuda(1, input(), kLength, output()), TREEFOLD_OK);
  EXPECT_EQ(*output(), 2 * kLength);
  int device = -1;
  cudaGetDevice(&device);
  EXPECT_EQ(device, 0);
}

TEST_F(LaunchPath, CreatesAContextOnNoOtherDevice) {
  cudaSetDevice(0);
  cudaDeviceReset();
  ASSERT_EQ(SumOnCuda(1, input(), kLength, output()), TREEFOLD_OK);
  EXPECT_TRUE(emulator::HasContext(1));
  EXPECT_FALSE(emulator::HasContext(0));
}

TEST_F(LaunchPath, ReadsManagedMemoryOnTheGpuOfTheStream) {
  treefold_resources resources = {
      .get_scratch = [](void*, size_t) -> void* { return nullptr; }};
  cudaSetDevice(1);
  cudaStreamCreate(reinterpret_cast<cudaStream_t*>(&resources.stream));
  cudaSetDevice(0);
  int64_t length = kLength;
  const DLTensor in = {
      input(), {kDLCUDAManaged, 0}, 1, {kDLFloat, 32, 1}, &length};
  for (const DLDevice device : {in.device, DLDevice{kDLCUDA, 1}}) {
    *output() = kUntouched;
    const DLTensor out = {output(), device, 0, in.dtype};
    const treefold_call call = {
        TREEFOLD_ABI_VERSION, treefold_find_op("sum"), &in, 1, &out, 1, nullptr,
        TREEFOLD_ALL_AXES};
    ASSERT_EQ(treefold_run(&call, &resources), TREEFOLD_OK)
        << treefold_last_error();
    EXPECT_EQ(*output(), 2 * kLength);
  }
}

TEST_F(LaunchPath, RefusesADeviceThatIsNotThere) {
  for (const int device : {-1, 2, 1'000'000}) {
    EXPECT_EQ(SumOnCuda(device, input(), kLength, output()),
              TREEFOLD_DEVICE_ERROR);
    EXPECT_THAT(treefold_last_error(), HasSubstr("CUDA device"));
  }
  EXPECT_EQ(*output(), kUntouched);
}

TEST_F(LaunchPath, RefusesElementsThatAreNotAligned) {
  EXPECT_EQ(
      SumOnCuda(0, reinterpret_cast<std::byte*>(input()) + 2, 9, output()),
      TREEFOLD_INVALID_ARGUMENT);
  EXPECT_THAT(treefold_last_error(), HasSubstr("not aligned"));
  EXPECT_EQ(*output(), kUntouched);
}

TEST_F(LaunchPath, RefusesAnyOperandThatIsNotAligned) {
  const Tensor x = Tensor::Of(kFloat32, {2}, {1, 2});
  const Tensor shifted = x.With({.offset = 2});
  const Call call = {.op = "layer_norm",
                     .input = x,
                     .axes = {0},
                     .others = {x, shifted},
                     .guard = Guard::kBefore};
  EXPECT_TRUE(FailsWith(call, "not aligned"));
  EXPECT_EQ(
      SumOnCuda(0, input() + 1, 9, reinterpret_cast<std::byte*>(output()) + 1),
      TREEFOLD_INVALID_ARGUMENT);
  EXPECT_THAT(treefold_last_error(), HasSubstr("not aligned"));
}

TEST_F(LaunchPath, RefusesMoreAxesThanItsParametersHold) {
  // This one gets as far as asking for scratch.
  EXPECT_EQ(SumOnCuda(0, input(), 2, output(), /*rank=*/31),
            TREEFOLD_OUT_OF_MEMORY);
  EXPECT_EQ(SumOnCuda(0, input(), 2, output(), /*rank=*/32),
            TREEFOLD_UNSUPPORTED);
  EXPECT_THAT(treefold_last_error(), HasSubstr("at most 32 axes"));
  EXPECT_EQ(*output(), kUntouched);
}

TEST_F(LaunchPath, LaunchesNothingWithoutItsScratch) {
  EXPECT_EQ(SumOnCuda(0, input(), int64_t{1} << 33, output()),
            TREEFOLD_OUT_OF_MEMORY);
  EXPECT_EQ(*output(), kUntouched);
}

TEST_F(LaunchPath, RefusesMoreThanAGridCanNumber) {
  EXPECT_EQ(SumOnCuda(0, input(), int64_t{1} << 42, output()),
            TREEFOLD_INVALID_ARGUMENT);
  EXPECT_THAT(treefold_last_error(), HasSubstr("more than 2^31 CUDA warps"));
}

TEST_F(LaunchPath, TheEmulatorCatchesAReadPastTheEnd) {
  EXPECT_EQ(SumOnCuda(0, input(), kLength + 1, output()),
            TREEFOLD_DEVICE_ERROR);
  EXPECT_THAT(treefold_last_error(), HasSubstr("outside any allocation"));
}

}  // namespace
}  // namespace treefold::test
