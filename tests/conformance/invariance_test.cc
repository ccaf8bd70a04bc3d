// What must not change a result, checked with no oracle.

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/compute.h"

namespace treefold::test {
namespace {

// Part of `tensor` along its first axis.
Tensor Slice(const Tensor& tensor, int64_t first, int64_t count) {
  Shape shape = tensor.shape();
  const int64_t step = NumElements(shape) / shape[0];
  shape[0] = count;
  Tensor slice(tensor.format(), shape);
  slice.Write(std::span<const uint64_t>(tensor.Read())
                  .subspan(first * step, count * step));
  return slice;
}

TREEFOLD_KERNEL_SUITE(SameBits);

TEST_P(SameBits, AloneAndInABatch) {
  for (const Shape& shape :
       std::vector<Shape>{{300, 5}, {64, 49}, {9, 1000}, {16, 50'257}}) {
    const Case c = {shape, {1}};
    if (!Takes(c)) continue;
    const Tensor batch = MakeInput(c);
    const Outputs all = Compute({GetParam().op, batch, c.axes, false, true});
    for (const int64_t row : {int64_t{0}, shape[0] / 2, shape[0] - 1}) {
      Outputs one;
      for (const Tensor& output : all) one.push_back(Slice(output, row, 1));
      EXPECT_TRUE(Gives(
          {GetParam().op, Slice(batch, row, 1), c.axes, false, true}, one));
    }
  }
}

TEST_P(SameBits, InAnyLayout) {
  for (const Case& c : std::vector<Case>{
           {{9, 1000}, {1}}, {{64, 4096}, {1}}, {{90, 110}, {0, 1}}}) {
    if (!Takes(c)) continue;
    const Tensor input = MakeInput(c);
    const Outputs dense = Compute({GetParam().op, input, c.axes, false, true});
    for (const Layout& layout : std::vector<Layout>{
             {.inner = {0}}, {.steps = {-1, 2}}, {.padding = 3, .offset = 8}}) {
      EXPECT_TRUE(Gives(
          {GetParam().op, input.With(layout), c.axes, false, true}, dense));
    }
  }
}

TREEFOLD_KERNEL_SUITE(Padding, "sum", "max", "min", "argmax", "argmin",
                      "max_with_index", "min_with_index", "sum_exp",
                      "logsumexp", "softmax", "log_softmax");

TEST_P(Padding, AtTheEndChangesNothing) {
  const auto& [op, format, number] = GetParam();
  const double filler = op == "sum"                           ? 0
                        : op.find("min") != std::string::npos ? HUGE_VAL
                                                              : -HUGE_VAL;
  for (const Case& c : std::vector<Case>{{{3, 64}, {0}},
                                         {{1000, 9}, {0}},
                                         {{1000, 9}, {0}, {.inner = {0}}},
                                         {{13, 7, 5}, {0, 2}},
                                         {{32'760}, {0}}}) {
    if (!Takes(c)) continue;
    const Tensor input = MakeInput({c.shape, c.axes, c.input, {}, &kOrdinary});
    const Outputs unpadded = Compute({op, input, c.axes, false, true});
    for (const int64_t extra : {1, 24, 1100}) {
      Shape shape = c.shape;
      shape[0] += extra;
      std::vector<double> values = input.Values();
      values.resize(NumElements(shape), filler);
      const Tensor padded = Tensor::Of(format, shape, values).With(c.input);
      const Outputs outputs = Compute({op, padded, c.axes, false, true});
      for (size_t i = 0; i < outputs.size(); ++i) {
        // An output with the input's shape ends with the padding's own results.
        std::vector<uint64_t> bits = outputs[i].Read();
        bits.resize(NumElements(unpadded[i].shape()));
        EXPECT_TRUE(bits == unpadded[i].Read()) << padded.Describe();
      }
    }
  }
}

}  // namespace
}  // namespace treefold::test
