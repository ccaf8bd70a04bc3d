// What must not change a result, checked with no oracle.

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
  Call changed = {.op = call.op,
                  .input = input,
                  .axes = call.axes,
                  .keepdims = call.keepdims,
                  .others = call.others,
                  .parameter = call.parameter,
                  .dtype = call.dtype,
                  .floats = call.floats,
                  .integers = call.integers,
                  .max_outputs = call.max_outputs};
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
  for (const Shape& shape : std::vector<Shape>{
           {40, 5}, {300, 5}, {64, 49}, {9, 1000}, {16, 50'257}}) {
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
  for (const Case& c : std::vector<Case>{{{7, 41}, {1}},
                                         {{9, 1000}, {1}},
                                         {{64, 4096}, {1}},
                                         {{90, 110}, {0, 1}}}) {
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

}  // namespace
}  // namespace treefold::test
