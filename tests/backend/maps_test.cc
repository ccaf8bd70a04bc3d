// What the C ABI asks of a map's call: its attributes, and where it may write.

#include <array>
#include <string_view>
#include <vector>

#include "backend/api/treefold.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/data/formats.h"
#include "tests/support/data/tensor.h"

namespace treefold::test {
namespace {

using ::testing::ElementsAre;

// x += alpha * y, on 2 x 2 matrices.
struct MapCall : testing::Test {
  void ExpectError(treefold_status status, std::string_view text) const {
    EXPECT_EQ(treefold_run(&call, nullptr), status);
    EXPECT_THAT(treefold_last_error(), testing::HasSubstr(text));
    EXPECT_THAT(x, ElementsAre(1, 2, 3, 4, 5));
  }

  std::array<float, 5> x = {1, 2, 3, 4, 5};
  std::array<float, 4> y = {10, 20, 30, 40};
  Shape shape = {2, 2};
  std::vector<int64_t> strides = {2, 1};
  std::array<DLTensor, 2> inputs = {ViewOf(kFloat32, shape, strides, x.data()),
                                    ViewOf(kFloat32, shape, strides, y.data())};
  DLTensor output = inputs[0];
  treefold_attribute alpha = {"alpha", TREEFOLD_REAL, {.real = 0.5}};
  treefold_call call = {.abi_version = TREEFOLD_ABI_VERSION,
                        .op = treefold_find_op("add"),
                        .inputs = inputs.data(),
                        .num_inputs = 2,
                        .outputs = &output,
                        .num_outputs = 1,
                        .attributes = &alpha,
                        .num_attributes = 1};
};

TEST_F(MapCall, TakesAnAttributeByName) {
  ASSERT_EQ(treefold_run(&call, nullptr), TREEFOLD_OK);
  EXPECT_THAT(x, ElementsAre(6, 12, 18, 24, 5));
}

TEST_F(MapCall, TakesAnIntegerForAReal) {
  alpha = {"alpha", TREEFOLD_INTEGER, {.integer = -1}};
  ASSERT_EQ(treefold_run(&call, nullptr), TREEFOLD_OK);
  EXPECT_THAT(x, ElementsAre(-9, -18, -27, -36, 5));
}

TEST_F(MapCall, NamesABadAttribute) {
  alpha.type = TREEFOLD_BOOLEAN;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "alpha of add must be a real");
  alpha.name = "beta";
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "add has no attribute 'beta'");
  alpha.name = nullptr;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "name is null");
  call.attributes = nullptr;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "attributes is null");
  call.num_attributes = -1;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "num_attributes -1");
}

TEST_F(MapCall, RefusesAnyOverlapButTheSameView) {
  constexpr std::string_view kShared = "output 0 shares memory with an input";
  output.data = &x[1];
  ExpectError(TREEFOLD_OVERLAP, kShared);
  output = inputs[0];
  std::array<int64_t, 2> transposed = {1, 2};
  output.strides = transposed.data();
  ExpectError(TREEFOLD_OVERLAP, kShared);
  output = inputs[0];
  inputs[0].ndim = 0;  // Its first element, broadcast.
  ExpectError(TREEFOLD_OVERLAP, kShared);
  inputs[0] = output;
  inputs[0].dtype = kFloat16.dlpack();
  call.dtype = kFloat32.dlpack();
  ExpectError(TREEFOLD_OVERLAP, kShared);
}

TEST_F(MapCall, RefusesAxesAndComplexInputs) {
  const int64_t axis = 1;
  call.axes = &axis;
  call.num_axes = 1;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "takes no axes");
  call.num_axes = 0;
  inputs[1].dtype = kComplex64.dlpack();
  ExpectError(TREEFOLD_UNSUPPORTED, "y of add must be real, not complex64");
}

}  // namespace
}  // namespace treefold::test
