// Every map keeps to the bound in its row of the catalog. Compute also holds
// all targets to the same bits.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/conformance/map/map_ops.h"
#include "tests/conformance/map/samples.h"
#include "tests/conformance/map/textbook.h"
#include "tests/support/device/compute.h"

namespace treefold::test {
namespace {

// Returns the largest error of a call's outputs.
double CheckBound(const MapOp& op, const std::vector<Tensor>& inputs,
                  const std::vector<double>& attributes,
                  const Outputs& outputs) {
  std::vector<std::vector<double>> columns;
  columns.reserve(inputs.size());
  for (const Tensor& input : inputs) columns.push_back(input.Values());
  std::vector<double> arguments(inputs.size());
  arguments.insert(arguments.end(), attributes.begin(), attributes.end());

  const MapFormula& formula = *FindMapFormula(op.name);
  double worst = 0;
  std::string where;
  for (int output = 0; output < op.num_outputs; ++output) {
    const std::vector<double> results = outputs[output].Values();
    for (size_t i = 0; i < results.size(); ++i) {
      for (size_t j = 0; j < columns.size(); ++j) arguments[j] = columns[j][i];
      const ExactElement exact = formula.evaluate(arguments)[output];
      const double error =
          UlpError(results[i], exact, outputs[output].format());
      if (error <= worst) continue;
      worst = error;
      where = absl::StrFormat("output %d of (%s) is %.17g, not %.17Lg", output,
                              absl::StrJoin(arguments, ", ",
                                            [](std::string* text, double x) {
                                              absl::StrAppendFormat(text,
                                                                    "%.17g", x);
                                            }),
                              results[i], exact.value);
    }
  }
  EXPECT_LE(worst, op.max_ulp) << where;
  return worst;
}

using MapAccuracy = testing::TestWithParam<MapKernel>;

TREEFOLD_INSTANTIATE(MapAccuracy, AllMapKernels());

// A 16-bit result must be the float32 one, rounded, which must be within
// bounds.
TEST_P(MapAccuracy, IsWithinItsBound) {
  const MapOp& op = *GetParam().op;
  const Format& format = GetParam().format;
  ASSERT_NE(FindMapFormula(op.name), nullptr)
      << "add this op to tests/conformance/map/formulas.cc";
  // The emulator is slow.
  const int step = OnCpu() || TestsEverything() ? 1 : 61;
  const int64_t count =
      (OnCpu() && TestsEverything() ? 1 << 22 : 1 << 16) / step;
  const std::vector<Tensor> inputs =
      format.bytes == 2 ? SixteenBitInputs(op.num_inputs, format, step)
                        : SampledInputs(op.num_inputs, format, count);

  double worst = 0;
  for (const std::vector<double>& attributes :
       AttributesToTry(op, format.accumulator())) {
    Call call = {.op = op.name,
                 .input = inputs.front(),
                 .others = {inputs.begin() + 1, inputs.end()},
                 .attributes = attributes,
                 .dtype = format.accumulator()};
    const Outputs wide = Compute(call);
    worst = std::max(worst, CheckBound(op, inputs, attributes, wide));
    if (format == format.accumulator()) continue;

    Outputs rounded;
    for (const Tensor& each : wide)
      rounded.push_back(Tensor::Of(format, each.shape(), each.Values()));
    call.dtype = format;
    EXPECT_TRUE(Gives(call, rounded));
  }
  RecordProperty("worst_ulp", absl::StrFormat("%.2f", worst));
}

}  // namespace
}  // namespace treefold::test
