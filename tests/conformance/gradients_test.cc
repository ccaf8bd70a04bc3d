// A forward op and then its backward ops give the derivative of the textbook's
// forward formula, which is taken here from differences.

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/data/random.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/arguments.h"
#include "tests/support/reference/ops.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

const Shape kShape = {5, 11};

class Gradient : public testing::TestWithParam<Format> {
 protected:
  Tensor Draw(const Shape& shape) {
    std::vector<double> values(NumElements(shape));
    for (double& value : values) value = 0.5 + 2 * random_.Signed();
    return Tensor::Of(GetParam(), shape, values);
  }

  // Of the sum of `upstream` times the first output, by the input `number`.
  static void ExpectDerivative(const Call& forward, const Tensor& upstream,
                               size_t number, const Tensor& gradient) {
    constexpr double kStep = 0x1p-20;
    // The differences' own error is about the square of the step.
    const double tolerance = 1e-10 + 32 * GetParam().Ulp(1);
    const std::vector<double> actual = gradient.Values();
    for (size_t i = 0; i < actual.size(); ++i) {
      const auto slope =
          static_cast<double>((Loss(forward, upstream, number, i, kStep) -
                               Loss(forward, upstream, number, i, -kStep)) /
                              (2 * kStep));
      EXPECT_NEAR(actual[i], slope, tolerance * (1 + std::abs(slope)))
          << forward.op << ", input " << number << ", element " << i;
    }
  }

  const Tensor& x() const { return x_; }

 private:
  // With one element of one input moved by `step`.
  static long double Loss(const Call& forward, const Tensor& upstream,
                          size_t number, size_t element, double step) {
    const Tensor& original =
        number == 0 ? forward.input : *forward.others[number - 1];
    std::vector<double> values = original.Values();
    values[element] += step;
    const Tensor moved = Tensor::Of(kFloat64, original.shape(), values);
    Call call = {.op = forward.op,
                 .input = number == 0 ? moved : forward.input,
                 .axes = forward.axes,
                 .keepdims = forward.keepdims,
                 .others = forward.others,
                 .parameter = forward.parameter,
                 .dtype = kFloat64};
    if (number > 0) call.others[number - 1] = moved;

    const std::vector<double> weights =
        upstream.Values(upstream.shape() == kShape ? call.axes : Axes{});
    auto weight = weights.begin();
    long double loss = 0;
    ForEachRow<double>(
        call, SignatureOf(call.op), [&](const Arguments<double>& row) {
          const Outcome outputs =
              ReferenceOf(call.op).bound.formula(Textbook(kFloat64, row));
          for (const Promise& result : outputs.at(0))
            loss += *weight++ * result.exact;
        });
    return loss;
  }

  Random random_{1};
  Tensor x_ = Draw(kShape);
};

INSTANTIATE_TEST_SUITE_P(, Gradient, testing::Values(kFloat32, kFloat64),
                         testing::PrintToStringParamName());

TEST_P(Gradient, OfSoftmaxAndLogSoftmax) {
  const Tensor g = Draw(kShape);
  for (const std::string op : {"softmax", "log_softmax"}) {
    const Call forward = {op, x(), {1}};
    const Tensor y = Compute(forward)[0];
    ExpectDerivative(forward, g, 0,
                     Compute({op + "_backward", g, {1}, false, {y}})[0]);
  }
}

TEST_P(Gradient, OfEntropyAndCrossEntropy) {
  const Tensor g = Draw({5});
  const Tensor labels = Tensor::Of(kInt64, {5}, {0, 10, 3, 3, 7});
  ExpectDerivative({"entropy", x(), {1}}, g, 0,
                   Compute({"entropy_backward", x(), {1}, false, {g}})[0]);
  ExpectDerivative(
      {"cross_entropy", x(), {1}, false, {labels}}, g, 0,
      Compute({"cross_entropy_backward", x(), {1}, false, {labels, g}})[0]);
}

TEST_P(Gradient, OfLogSumExp) {
  const Tensor g = Draw({5});
  ExpectDerivative({"logsumexp", x(), {1}}, g, 0,
                   Compute({"logsumexp_backward", x(), {1}, false, {g}})[0]);
}

TEST_P(Gradient, OfSoftCrossEntropy) {
  const Tensor g = Draw({5});
  Call call = {"soft_cross_entropy",
               x(),
               {1},
               false,
               {Draw(kShape), Draw({11}),
                Tensor::Of(kInt64, {5}, {0, 10, 3, 3, 7}), Draw({5})}};
  const Call forward = call;
  call.op = "soft_cross_entropy_backward";
  call.others.emplace_back(g);
  ExpectDerivative(forward, g, 0, Compute(call)[0]);
}

TEST_P(Gradient, OfLayerNorm) {
  const Tensor g = Draw(kShape);
  const Tensor weight = Draw({11});
  const Call forward = {"layer_norm", x(), {1}, true, {weight, Draw({11})}};
  const Outputs saved = Compute(forward);
  const Tensor& mean = saved[1];
  const Tensor& inverse = saved[2];
  ExpectDerivative(
      forward, g, 0,
      Compute(
          {"norm_backward", g, {1}, true, {x(), weight, inverse, mean}})[0]);
  const Outputs sums =
      Compute({"norm_weight_backward", g, {0}, false, {x(), inverse, mean}});
  ExpectDerivative(forward, g, 1, sums[0]);
  ExpectDerivative(forward, g, 2, sums[1]);
}

TEST_P(Gradient, OfRmsNorm) {
  const Tensor g = Draw(kShape);
  const Tensor weight = Draw({11});
  const Call forward = {"rms_norm", x(), {1}, true, {weight}};
  const Tensor inverse = Compute(forward)[1];
  ExpectDerivative(
      forward, g, 0,
      Compute({"norm_backward", g, {1}, true, {x(), weight, inverse}, 0})[0]);
  ExpectDerivative(
      forward, g, 1,
      Compute({"norm_weight_backward", g, {0}, false, {x(), inverse}})[0]);
}

TEST_P(Gradient, OfBatchNormInOneCall) {
  const Tensor g = Draw(kShape);
  const Tensor weight = Draw({11});
  const Call forward = {"layer_norm", x(), {0}, false, {weight, Draw({11})}};
  const Outputs saved = Compute(forward);
  const Outputs gradients =
      Compute({"norm_backward",
               g,
               {0},
               false,
               {x(), std::nullopt, saved[2], saved[1], weight}});
  for (size_t i = 0; i < gradients.size(); ++i) {
    ExpectDerivative(forward, g, i, gradients[i]);
  }
}

}  // namespace
}  // namespace treefold::test
