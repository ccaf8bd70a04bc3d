// Results against textbook formulas. --gtest_output=xml records the worst error
// of each test, in the units of textbook.h.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/ops.h"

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

// The promises for a row, or none if the op's bound does not cover it.
Outcome PromisedFor(const Bound& bound, const Format& accumulator,
                    const Arguments<double>& row) {
  const auto is_covered = [&](double x) {
    return std::isfinite(x) ||
           (bound.also == Bound::Also::kMaskedLogits && x < 0) ||
           (bound.also == Bound::Also::kNaNs && std::isnan(x));
  };
  for (const Row<double>& input : row.inputs) {
    if (!std::ranges::all_of(input, is_covered)) return {};
  }
  return bound.formula(Textbook(accumulator, row));
}

// In the promise's units. A result of 16 bits has been rounded once more, so
// its error is the least that it can have had before that.
Real ErrorOf(const Promise& promise, const Format& format, double actual) {
  const Real exact = promise.exact;
  if (actual == exact) return 0;  // Even if the unit is 0.
  if (std::isnan(actual)) return HUGE_VAL;
  if (format.is_integer()) return std::abs(actual - exact) / promise.unit;
  const bool is_rounded_again = format != format.accumulator();
  if (std::isinf(actual)) {
    // Anything from here on rounds to infinity.
    const Real edge = Real{format.largest()} + format.Ulp(format.largest()) / 2;
    return std::max<Real>(edge - (actual > 0 ? exact : -exact), 0) /
           promise.unit;
  }
  if (std::isinf(exact)) return HUGE_VAL;
  const double smaller =
      std::min(std::abs(actual), std::abs(static_cast<double>(exact)));
  const Real rounding = is_rounded_again ? format.Ulp(smaller) / 2 : 0;
  return std::max<Real>(std::abs(actual - exact) - rounding, 0) / promise.unit;
}

class Accuracy : public KernelTest {
 protected:
  // The oracle shows that every device and 16-bit type has the same arithmetic.
  Accuracy() { TakeOneIn(OnCpu() && GetParam().format.bytes > 2 ? 1 : 8); }

  void TearDown() override {
    KernelTest::TearDown();
    // The cases that were drawn may all have been outside the bound's domain.
    if (checked_ == 0 && !HasFailure()) {
      TakeOneIn(1);
      TestBody();
    }
    EXPECT_GT(checked_, 0);
    for (const auto& [name, error] :
         {std::pair("worst", worst_),
          std::pair("worst_near_zero", worst_near_zero_)}) {
      if (error > 0) RecordProperty(name, absl::StrFormat("%.2f", error));
    }
  }

  void Measure(int64_t rows, int64_t length, const Pattern& pattern) {
    const Case c = {{rows, length}, {1}, {}, {}, &pattern};
    if (HasFailure() || !Takes(c)) return;
    const Tensor input = MakeInput(c);
    Call call = MakeCall(c, input);
    call.integers.reset();  // The textbook's integers do not wrap.
    const Outputs outputs = Compute(call);
    std::vector<std::vector<double>> values;
    for (const Tensor& output : outputs) values.push_back(output.Values());
    const Reference& op = ReferenceOf(call.op);
    int64_t next_row = 0;
    ForEachRow<double>(call, op.signature, [&](const Arguments<double>& in) {
      const int64_t row = next_row++;
      const Outcome promises =
          PromisedFor(op.bound, input.format().accumulator(), in);
      if (promises.empty() || HasFailure()) return;
      ASSERT_GE(promises.size(), outputs.size())
          << "the op's bound must cover each of its outputs";
      for (size_t i = 0; i < outputs.size(); ++i) {
        const auto results =
            std::span(values[i]).subspan(row * promises[i].size());
        const std::string fault =
            Fault(promises[i], results, outputs[i].format());
        ASSERT_TRUE(fault.empty()) << absl::StrFormat(
            "In output %d for %s row of %d from %a, with parameter %g, %s", i,
            pattern.name, length, in[0][0], in.parameter, fault);
      }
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
      const Promise& promise = promises[i];
      if (std::isnan(promise.exact)) continue;
      ++checked_;
      const auto error =
          static_cast<double>(ErrorOf(promise, format, results[i]));
      if (!(error <= static_cast<double>(promise.allowed)) ||
          results[i] > ceiling) {
        return absl::StrFormat(
            "%a is %g units from %a, and %d are allowed", results[i], error,
            static_cast<double>(promise.exact), promise.allowed);
      }
      double& worst = promise.is_near_zero ? worst_near_zero_ : worst_;
      worst = std::max(worst, error);
    }
    return "";
  }

  int64_t checked_ = 0;
  double worst_ = 0;
  double worst_near_zero_ = 0;
};

// The float kernels whose op has a bound that `has_property`. On CUDA a sample
// will do, as the oracle shows that its bits are the CPU's.
std::vector<Registered> WithBound(bool (*has_property)(const Bound&)) {
  std::vector<Registered> kernels = OfFloats(Registry({}));
  std::erase_if(kernels, [&](const Registered& kernel) {
    const Bound& bound = ReferenceOf(kernel.op).bound;
    return !bound.formula || !has_property(bound);
  });
  return OnCpu() ? kernels : SampleOf(kernels, 1, "accuracy");
}

TREEFOLD_INSTANTIATE(Accuracy, WithBound([](const Bound&) { return true; }));

TEST_P(Accuracy, OnTypicalValues) {
  MeasureAtEveryLength(GetParam().usual_values());
  MeasureAtEveryLength({"uniform", Uniform});
  MeasureAtEveryLength({"log probabilities", LogProbabilities});
}

using RangeAccuracy = Accuracy;
TREEFOLD_INSTANTIATE(RangeAccuracy, WithBound([](const Bound& bound) {
                       return !bound.is_for_ordinary_values;
                     }));

TEST_P(RangeAccuracy, OnUnusualValues) {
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
TREEFOLD_INSTANTIATE(LogitAccuracy, WithBound([](const Bound& bound) {
                       return bound.also == Bound::Also::kMaskedLogits;
                     }));

TEST_P(LogitAccuracy, OnConfidentRows) { MeasureAtEveryLength(kConfident); }

using SoftmaxAccuracy = Accuracy;
TREEFOLD_INSTANTIATE(SoftmaxAccuracy, Registry({"softmax"}));

// The bound grows with the row's length, but the error on such rows does not.
// Few 16-bit results lie near enough to a tie to show it, so it takes many.
TEST_P(SoftmaxAccuracy, IsUnderEightUlpOnTypicalValues) {
  TakeOneIn(1);
  for (int i = 0; i < (OnCpu() ? 20 : 2); ++i) {
    Measure(10, 1000, kOrdinary);
    Measure(1, 9999, {"uniform", Uniform});
  }
  EXPECT_LT(worst(), 8);
}

}  // namespace
}  // namespace treefold::test
