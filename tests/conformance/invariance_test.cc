// What must not change a result, checked with no oracle.

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"

namespace treefold::test {
namespace {

// Part of `tensor` along its first axis.
Tensor Slice(const Tensor& tensor, int64_t first, int64_t count) {
  Shape shape = tensor.shape();
  const int64_t step = NumElements(shape) / shape[0];
  shape[0] = count;
  const std::vector<uint64_t> whole = tensor.Read();
  std::vector<uint64_t> bits;
  for (size_t part = 0; part < whole.size();
       part += NumElements(tensor.shape())) {
    const auto begin =
        whole.begin() + static_cast<int64_t>(part) + first * step;
    bits.insert(bits.end(), begin, begin + count * step);
  }
  Tensor slice(tensor.format(), shape);
  slice.Write(bits);
  return slice;
}

// The same call on change(input) of each input, which is first broadcast.
testing::AssertionResult GivesAfter(
    const Call& call, absl::FunctionRef<Tensor(const Tensor&)> change,
    const Outputs& expected) {
  const Tensor input = change(call.input);
  Call changed = {call.op,       input,           call.axes,  call.keepdims,
                  call.others,   call.parameter,  call.dtype, call.floats,
                  call.integers, call.max_outputs};
  const Shape& shape = call.input.shape();
  for (size_t i = 0; i < call.others.size(); ++i) {
    if (!call.others[i].has_value()) continue;
    changed.others[i] = change(call.others[i]->BroadcastTo(
        SignatureOf(call.op).others[i].is_for_each_element()
            ? shape
            : RowShape(shape, call.axes, call.keepdims)));
  }
  return Gives(changed, expected);
}

class SameBits : public KernelTest {
 protected:
  // Other libraries fail these very cases in a float32 sum.
  bool Runs(const Case& c) {
    return (GetParam().op == "sum" && GetParam().format == kFloat32) ||
           Takes(c);
  }
};

TREEFOLD_INSTANTIATE(SameBits, Registry({}));

TEST_P(SameBits, AloneAndInABatch) {
  for (const Shape& shape :
       std::vector<Shape>{{300, 5}, {64, 49}, {9, 1000}, {16, 50'257}}) {
    const Case c = {shape, {1}};
    if (!Runs(c)) continue;
    const Tensor batch = MakeInput(c);
    const Call call = MakeCall(c, batch);
    const Outputs all = Compute(call);
    for (const int64_t row : {int64_t{0}, shape[0] / 2, shape[0] - 1}) {
      const auto alone = [&](const Tensor& whole) {
        return Slice(whole, row, 1);
      };
      Outputs one;
      for (const Tensor& output : all) one.push_back(alone(output));
      EXPECT_TRUE(GivesAfter(call, alone, one));
    }
  }
}

TEST_P(SameBits, InAnyLayout) {
  for (const Case& c : std::vector<Case>{
           {{9, 1000}, {1}}, {{64, 4096}, {1}}, {{90, 110}, {0, 1}}}) {
    if (!Runs(c)) continue;
    const Tensor input = MakeInput(c);
    const Call call = MakeCall(c, input);
    const Outputs dense = Compute(call);
    for (const Layout& layout :
         std::vector<Layout>{{.inner = {0}},
                             {.steps = {-1, 2}},
                             {.padding = 3, .offset = 16}}) {
      EXPECT_TRUE(GivesAfter(
          call, [&](const Tensor& tensor) { return tensor.With(layout); },
          dense));
    }
  }
}

TREEFOLD_FLOAT_KERNEL_SUITE(Padding, "sum", "prod", "max", "min", "argmax",
                            "argmin", "max_with_index", "min_with_index",
                            "nansum", "nanmean", "nanmax", "nanargmin",
                            "vector_norm", "sum_of_squares", "sum_exp",
                            "logsumexp", "softmax", "log_softmax", "entropy");

double PaddingFor(const Registered& kernel) {
  const std::string& op = kernel.op;
  if (op.starts_with("nan")) return std::nan("");
  if (op == "prod") return 1;
  if (op.find("min") != std::string::npos || kernel.parameter == -HUGE_VAL) {
    return HUGE_VAL;
  }
  return op == "sum" || op == "vector_norm" || op == "sum_of_squares"
             ? 0
             : -HUGE_VAL;
}

TEST_P(Padding, AtTheEndChangesNothing) {
  const auto& [op, format, parameter] = GetParam();
  TakeOneIn(format == kFloat32 ? 1 : 3);
  for (const Case& c : std::vector<Case>{{{3, 64}, {0}},
                                         {{1000, 9}, {0}},
                                         {{1000, 9}, {0}, {.inner = {0}}},
                                         {{13, 7, 5}, {0, 2}},
                                         {{32'760}, {0}}}) {
    if (!Takes(c)) continue;
    const auto compute = [&](const Tensor& input) {
      return Compute({.op = GetParam().op,
                      .input = input,
                      .axes = c.axes,
                      .parameter = GetParam().parameter,
                      .floats = GetParam().format.accumulator()});
    };
    const Tensor input = MakeInput(
        {c.shape, c.axes, c.input, {}, op == "prod" ? &kFactors : &kOrdinary});
    const Outputs unpadded = compute(input);
    for (const int64_t extra : {1, 24, 1100}) {
      Shape shape = c.shape;
      shape[0] += extra;
      std::vector<double> values = input.Values();
      values.resize(NumElements(shape), PaddingFor(GetParam()));
      const Tensor padded = Tensor::Of(format, shape, values).With(c.input);
      const Outputs outputs = compute(padded);
      for (size_t i = 0; i < outputs.size(); ++i) {
        // An output with the input's shape ends with the padding's own results.
        std::vector<uint64_t> bits = outputs[i].Read();
        bits.resize(unpadded[i].size());
        EXPECT_TRUE(bits == unpadded[i].Read()) << padded.Describe();
      }
    }
  }
}

}  // namespace
}  // namespace treefold::test
