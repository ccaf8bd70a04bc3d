// Results against textbook formulas. --gtest_output=xml records the worst error
// of each test, in the units of textbook.h.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/textbook.h"

namespace treefold::test {
namespace {

void Uniform(const Format& format, Random& random, std::span<uint64_t> row) {
  for (uint64_t& x : row) x = format.Encode((random.Signed() + 1) / 2);
}

// Their logsumexp is near 0, so the maximum and the logarithm cancel.
void LogProbabilities(const Format& format, Random& random,
                      std::span<uint64_t> row) {
  const double level = -std::log(row.size());
  for (uint64_t& x : row) x = format.Encode(level + random.Signed());
}

// The mean is a million deviations.
void FarFromZero(const Format& format, Random& random,
                 std::span<uint64_t> row) {
  const double mean =
      std::ldexp(1.5 + random.Signed() / 2, random.Between(0, 14));
  for (uint64_t& x : row) {
    x = format.Encode(mean * (1 + std::sqrt(3e-12) * random.Signed()));
  }
}

// Ordinary values at any scale that the type has.
void AtAnyScale(const Format& format, Random& random, std::span<uint64_t> row) {
  const int lowest = format.min_exponent() - format.mantissa_bits;
  const int top = format.max_exponent;
  const int exponent = random.Pick(
      {random.Between(lowest, top), top, lowest + random.Between(1, 30)});
  for (uint64_t& x : row)
    x = format.Encode(std::ldexp(random.Signed(), exponent));
}

bool Keeps(const Promise& promise, const Format& format, double actual) {
  const long double slack = promise.allowed * promise.unit;
  const auto round = [&](long double x) {
    return format.Round(static_cast<double>(x));
  };
  if (actual == round(promise.exact)) return true;
  if (format == format.accumulator() && std::isfinite(actual)) {
    return std::abs(actual - promise.exact) <= slack;
  }
  return round(promise.exact - slack) <= actual &&
         actual <= round(promise.exact + slack);
}

class Accuracy : public KernelTest {
 protected:
  // The oracle shows that every device and 16-bit type has the same arithmetic.
  Accuracy() { TakeOneIn(OnCpu() && GetParam().format.bytes > 2 ? 1 : 8); }

  void TearDown() override {
    EXPECT_GT(checked_, 0);
    if (worst_ > 0) RecordProperty("worst", absl::StrFormat("%.2f", worst_));
  }

  void Measure(int64_t rows, int64_t length, const Pattern& pattern) {
    const Case c = {{rows, length}, {1}, {}, {}, &pattern};
    if (HasFailure() || (checked_ > 0 && !Takes(c))) return;
    const Tensor input = MakeInput(c);
    const Call call = MakeCall(c, input);
    const Outputs outputs = Compute(call);
    std::vector<std::vector<double>> values;
    for (const Tensor& output : outputs) values.push_back(output.Values());
    int64_t row = 0;
    ForEachRow<
        double>(call, SignatureOf(call.op), [&](const Arguments<double>& in) {
      const std::vector<Promises> promises =
          Textbook(call.op, input.format().accumulator(), in);
      for (size_t i = 0; i < std::min(promises.size(), outputs.size()); ++i) {
        const auto results =
            std::span(values[i]).subspan(row * promises[i].size());
        if (const std::string fault =
                Fault(promises[i], results, outputs[i].format());
            !fault.empty() && !HasFailure()) {
          ADD_FAILURE() << absl::StrFormat(
              "In output %d for %s row of %d from %a, with parameter %g, %s", i,
              pattern.name, length, in[0][0], in.parameter, fault);
        }
      }
      ++row;
    });
  }

  void MeasureAtEveryLength(const Pattern& pattern) {
    for (const int64_t length : {1, 2, 3, 10, 100, 1000, 9999}) {
      Measure(std::min<int64_t>(300, std::max<int64_t>(5000 / length, 1)),
              length, pattern);
    }
    Measure(1, 50'257, pattern);
    Measure(1, 1'000'003, pattern);
  }

  double worst() const { return worst_; }

 private:
  // Empty if there is none.
  std::string Fault(const Promises& promises, std::span<const double> results,
                    const Format& format) {
    const std::string& op = GetParam().op;
    const double ceiling = op == "softmax"       ? 1
                           : op == "log_softmax" ? 0
                                                 : HUGE_VAL;
    for (size_t i = 0; i < promises.size(); ++i) {
      const auto [exact, unit, allowed] = promises[i];
      if (std::isnan(exact)) continue;
      ++checked_;
      const auto error =
          static_cast<double>(std::abs(results[i] - exact) / unit);
      if (!Keeps(promises[i], format, results[i]) || results[i] > ceiling) {
        return absl::StrFormat("%a is %g units from %a, and %d are allowed",
                               results[i], error, static_cast<double>(exact),
                               allowed);
      }
      if (format == format.accumulator() && std::isfinite(error)) {
        worst_ = std::max(worst_, error);
      }
    }
    return "";
  }

  int64_t checked_ = 0;
  double worst_ = 0;
};

// The other orders of a norm are exact.
std::vector<Registered> ThatRound(std::vector<Registered> kernels) {
  std::erase_if(kernels, [](const Registered& kernel) {
    return kernel.parameter.value_or(1) != 1;
  });
  return OfFloats(kernels);
}

TREEFOLD_INSTANTIATE(Accuracy, ThatRound(Registry({"sum",
                                                   "mean",
                                                   "prod",
                                                   "vecdot",
                                                   "nansum",
                                                   "nanmean",
                                                   "var_mean",
                                                   "std_mean",
                                                   "vector_norm",
                                                   "sum_of_squares",
                                                   "sum_squared_error",
                                                   "mean_squared_error",
                                                   "sum_exp",
                                                   "logsumexp",
                                                   "softmax",
                                                   "log_softmax",
                                                   "entropy",
                                                   "cross_entropy",
                                                   "layer_norm",
                                                   "rms_norm"})));

TEST_P(Accuracy, OnTypicalValues) {
  MeasureAtEveryLength(GetParam().op == "prod" ? kFactors : kOrdinary);
  MeasureAtEveryLength({"uniform", Uniform});
  MeasureAtEveryLength({"log probabilities", LogProbabilities});
  if (GetParam().op == "softmax") {
    EXPECT_LT(worst(), 8);
  }
}

TEST_P(Accuracy, OnUnusualValues) {
  std::vector<Pattern> patterns = {{"any scale", AtAnyScale}, kWithGaps};
  std::ranges::copy(UnusualPatterns(), std::back_inserter(patterns));
  for (const Pattern& pattern : patterns) {
    for (const int64_t length : {1, 2, 7, 100, 1000}) {
      Measure(std::min<int64_t>(100, 3000 / length), length, pattern);
    }
    Measure(1, 15'013, pattern);
  }
}

using SpreadAccuracy = Accuracy;
TREEFOLD_INSTANTIATE(SpreadAccuracy,
                     Registry({"var_mean", "std_mean", "layer_norm"}));

TEST_P(SpreadAccuracy, AtAMeanOfAMillionDeviations) {
  MeasureAtEveryLength({"far from zero", FarFromZero});
}

using LogitAccuracy = Accuracy;
TREEFOLD_INSTANTIATE(LogitAccuracy,
                     Registry({"logsumexp", "log_softmax", "entropy",
                               "cross_entropy", "cross_entropy_backward",
                               "soft_cross_entropy",
                               "soft_cross_entropy_backward"}));

TEST_P(LogitAccuracy, OnConfidentAndOrdinaryRows) {
  MeasureAtEveryLength(kConfident);
  MeasureAtEveryLength(kOrdinary);
}

using GradientAccuracy = Accuracy;
TREEFOLD_INSTANTIATE(
    GradientAccuracy,
    Registry({"softmax_backward", "log_softmax_backward", "entropy_backward",
              "cross_entropy_backward", "norm_backward", "norm_weight_backward",
              "logsumexp_backward", "soft_cross_entropy_backward"}));

TEST_P(GradientAccuracy, OnTypicalValues) {
  MeasureAtEveryLength(kOrdinary);
  MeasureAtEveryLength({"log probabilities", LogProbabilities});
}

}  // namespace
}  // namespace treefold::test
