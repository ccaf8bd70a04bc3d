#ifndef TREEFOLD_TESTS_BACKEND_CALL_FIXTURE_H_
#define TREEFOLD_TESTS_BACKEND_CALL_FIXTURE_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "backend/api/treefold.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/data/formats.h"
#include "tests/support/data/tensor.h"

namespace treefold::test {

// A valid call, for a test to spoil: max_with_index of the rows of a matrix.
struct CallFixture : testing::Test {
  treefold_status RunCall() const { return treefold_run(&call, &resources); }

  void ExpectError(treefold_status status, std::string_view text) const {
    EXPECT_EQ(RunCall(), status);
    EXPECT_THAT(treefold_last_error(), testing::HasSubstr(text));
    EXPECT_EQ(values, (std::array<float, 2>{-1, -1}));
    EXPECT_EQ(indices, (std::array<int64_t, 2>{-1, -1}));
  }

  std::array<float, 6> matrix = {1, 3, 2, 6, 5, 4};
  std::array<float, 2> values = {-1, -1};
  std::array<int64_t, 2> indices = {-1, -1};
  Shape shape = {2, 3};
  std::vector<int64_t> strides = {3, 1};
  Shape output_shape = {2};
  std::vector<int64_t> output_strides = {1};
  std::array<int64_t, 2> axes = {1, -1};
  DLTensor input = ViewOf(kFloat32, shape, strides, matrix.data());
  std::array<DLTensor, 2> outputs = {
      ViewOf(kFloat32, output_shape, output_strides, values.data()),
      ViewOf(kInt64, output_shape, output_strides, indices.data())};
  treefold_call call = {.abi_version = TREEFOLD_ABI_VERSION,
                        .op = treefold_find_op("max_with_index"),
                        .inputs = &input,
                        .num_inputs = 1,
                        .outputs = outputs.data(),
                        .num_outputs = 2,
                        .axes = axes.data(),
                        .num_axes = 1};
  treefold_resources resources = {};
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_BACKEND_CALL_FIXTURE_H_
