// The example's op, on whichever device the test is linked for.

#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "backend/api/treefold.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/data/formats.h"
#include "tests/support/data/tensor.h"
#include "tests/support/device/backend.h"
#include "tests/support/device/compute.h"

namespace treefold::test {
namespace {

TEST(NewReducer, HasARegistryRowForEachFloatType) {
  std::set<std::string> rows;
  const auto add = [](void* context, const char* op, const char* dtype,
                      const char* device) {
    static_cast<decltype(rows)*>(context)->insert(std::string(op) + " " +
                                                  dtype + " " + device);
  };
  ASSERT_EQ(treefold_list_kernels(add, &rows), TREEFOLD_OK);
  const char* device =
      backend::Device().device_type == kDLCPU ? " cpu" : " cuda";
  for (const std::string dtype :
       {"float16", "bfloat16", "float32", "float64"}) {
    EXPECT_THAT(rows, testing::Contains("mean_deviation " + dtype + device));
  }
}

TEST(NewReducer, GivesKnownAnswersAlongEitherAxis) {
  for (const Format& format : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
    const Tensor x = Tensor::Of(format, {2, 4}, {1, 2, 3, 10, 5, 5, 5, 5});
    EXPECT_TRUE(
        Gives({"mean_deviation", x, {1}}, {Tensor::Of(format, {2}, {3, 0})}));
    EXPECT_TRUE(Gives({"mean_deviation", x, {0}},
                      {Tensor::Of(format, {4}, {2, 1.5, 1, 2.5})}));
  }
}

TEST(NewReducer, HasTheBitsOfTheTree) {
  const auto tree = [](std::vector<float> x) {
    for (size_t gap = 1; gap < x.size(); gap *= 2) {
      for (size_t i = 0; i + gap < x.size(); i += 2 * gap) x[i] += x[i + gap];
    }
    return x[0];
  };
  for (const int64_t length : {7, 1000, 300'001}) {
    std::vector<float> row(length);
    for (int64_t i = 0; i < length; ++i)
      row[i] = std::sin(static_cast<float>(i)) + 3;
    const Tensor x = Tensor::Of(kFloat32, {length}, {row.begin(), row.end()});
    const auto count = static_cast<float>(length);
    const float mean = tree(row) / count;
    for (float& value : row) value = std::abs(value - mean);
    EXPECT_TRUE(
        Gives({.op = "mean_deviation", .input = x, .axes = {0}, .threads = 3},
              {Tensor::Of(kFloat32, {}, {tree(row) / count})}));
  }
}

}  // namespace
}  // namespace treefold::test
