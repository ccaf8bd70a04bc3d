#include "backend/registry/registry.h"

#include <array>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/views.h"

namespace treefold {
namespace {

constexpr std::array kTypes = {DType::kFloat32, DType::kFloat64};
constexpr std::array<Op, 2> kOps = {{
    {.name = "first", .reducer = "shared", .dtypes = kTypes},
    {.name = "second", .reducer = "shared", .dtypes = kTypes},
}};

absl::StatusOr<Registry> BuildForCpu(std::initializer_list<DType> dtypes) {
  RegistryBuilder builder(kOps);
  for (const DType dtype : dtypes) {
    KernelList kernels;
    kernels.push_back({"shared", dtype});
    builder.Add(DeviceType::kCpu, std::move(kernels));
  }
  builder.Add(DeviceType::kCuda, {});
  return std::move(builder).Build();
}

TEST(Registry, OpsShareTheirReducersKernels) {
  const Registry registry =
      BuildForCpu({DType::kFloat64, DType::kFloat32}).value();
  for (const DType dtype : kTypes) {
    const KernelEntry* entry = registry.Find(0, dtype, DeviceType::kCpu);
    ASSERT_NE(entry, nullptr);
    EXPECT_EQ(entry->dtype, dtype);
    EXPECT_EQ(registry.Find(1, dtype, DeviceType::kCpu), entry);
    EXPECT_EQ(registry.Find(0, dtype, DeviceType::kCuda), nullptr);
  }
  EXPECT_EQ(registry.Find(0, DType::kFloat16, DeviceType::kCpu), nullptr);
}

TEST(Registry, NamesAMissingKernel) {
  EXPECT_THAT(BuildForCpu({DType::kFloat32}).status(),
              IsError(absl::StatusCode::kInternal,
                      "(first, float64, cpu) has 0 kernels"));
}

TEST(Registry, NamesADuplicate) {
  EXPECT_THAT(
      BuildForCpu({DType::kFloat32, DType::kFloat64, DType::kFloat32}).status(),
      IsError(absl::StatusCode::kInternal,
              "(first, float32, cpu) has 2 kernels"));
}

}  // namespace
}  // namespace treefold
