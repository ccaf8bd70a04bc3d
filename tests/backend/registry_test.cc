#include "backend/registry/registry.h"

#include <array>
#include <span>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/views.h"

namespace treefold {
namespace {

using enum DType;

constexpr std::array kTypes = {kFloat16, kFloat32, kFloat64, kUInt8, kUInt64};
constexpr std::array<Op::Method, 3> kMethods = {{
    {.function = "shared", .id = 0},
    {.function = "shared", .id = 1},
    {.function = "shared", .reads_as_bool = true, .id = 2},
}};
constexpr std::array<Op, 2> kOps = {{
    {.name = "first",
     .methods = std::span(kMethods).first(1),
     .dtypes = kTypes},
    {.name = "second",
     .methods = std::span(kMethods).last(2),
     .dtypes = kTypes},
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
  const Registry registry = BuildForCpu({kFloat64, kInt64}).value();
  for (const DType dtype : kTypes) {
    const KernelEntry* entry =
        registry.Find(kMethods[0], dtype, DeviceType::kCpu);
    EXPECT_NE(entry, nullptr);
    EXPECT_EQ(registry.Find(kMethods[1], dtype, DeviceType::kCpu), entry);
    EXPECT_EQ(registry.Find(kMethods[0], dtype, DeviceType::kCuda), nullptr);
  }
  EXPECT_EQ(registry.Find(kMethods[0], kBFloat16, DeviceType::kCpu), nullptr);
}

TEST(Registry, GivesEachTypeTheNarrowestKernelThatHoldsIt) {
  const Registry registry =
      BuildForCpu({kFloat64, kBFloat16, kFloat32, kInt64, kInt8, kInt32})
          .value();
  const auto kernel_for = [&](int method, DType dtype) {
    return registry.Find(kMethods[method], dtype, DeviceType::kCpu)->dtype;
  };
  EXPECT_EQ(kernel_for(0, kFloat16), kFloat32);
  EXPECT_EQ(kernel_for(0, kFloat64), kFloat64);
  EXPECT_EQ(kernel_for(0, kUInt8), kInt32);
  EXPECT_EQ(kernel_for(0, kUInt64), kInt64);  // It wraps.
  EXPECT_EQ(kernel_for(2, kBool), kInt8);
}

TEST(Registry, NamesAMissingKernel) {
  EXPECT_THAT(BuildForCpu({kFloat32, kInt64}).status(),
              IsError(absl::StatusCode::kInternal,
                      "(first, float64, cpu) has no kernel"));
}

TEST(Registry, TruncatesNoInteger) {
  EXPECT_THAT(BuildForCpu({kFloat64, kInt32}).status(),
              IsError(absl::StatusCode::kInternal,
                      "(first, uint64, cpu) has no kernel"));
}

TEST(Registry, NamesADuplicate) {
  EXPECT_THAT(BuildForCpu({kFloat32, kFloat64, kInt64, kFloat32}).status(),
              IsError(absl::StatusCode::kInternal, "cpu) has two kernels"));
}

}  // namespace
}  // namespace treefold
