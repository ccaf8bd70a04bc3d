// Results against textbook formulas. --gtest_output=xml records the worst error
// of each test, in the units of textbook.h.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/compute.h"
#include "tests/support/textbook.h"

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

bool Keeps(const Promise& promise, const Format& format, double actual) {
  const long double slack = promise.allowed * promise.unit;
  const auto round = [&](long double x) {
    return format.Round(static_cast<double>(x));
  };
  if (actual == round(promise.exact)) return true;
  if (format == format.accumulator()) {
    return std::abs(actual - promise.exact) <= slack;
  }
  return round(promise.exact - slack) <= actual &&
         actual <= round(promise.exact + slack);
}

class Accuracy : public KernelTest {
 protected:
  void TearDown() override {
    EXPECT_GT(checked_, 0);
    if (worst_ > 0) RecordProperty("worst", absl::StrFormat("%.2f", worst_));
  }

  void Measure(int64_t rows, int64_t length, const Pattern& pattern) {
    const Case c = {{rows, length}, {1}, {}, {}, &pattern};
    if (!Takes(c)) return;
    const Tensor input = MakeInput(c);
    const Tensor output = Compute(MakeCall(c, input)).back();
    const std::vector<double> x = input.Values();
    const std::vector<double> y = output.Values();
    const int64_t per_row = std::ssize(y) / rows;
    for (int64_t i = 0; i < rows && !HasFailure(); ++i) {
      SCOPED_TRACE(absl::StrFormat("%s row of %d", pattern.name, length));
      MeasureRow(std::span(x).subspan(i * length, length),
                 std::span(y).subspan(i * per_row, per_row), output.format());
    }
  }

  double worst() const { return worst_; }

 private:
  void MeasureRow(std::span<const double> row, std::span<const double> results,
                  const Format& format) {
    const auto is_special = [](double x) { return !(x < HUGE_VAL); };
    if (std::ranges::any_of(row, is_special)) return;
    const Registered& kernel = GetParam();
    const std::vector<Promise> promises =
        Textbook(kernel.op, kernel.format.accumulator(), row);
    const double ceiling = kernel.op == "softmax"       ? 1
                           : kernel.op == "log_softmax" ? 0
                                                        : HUGE_VAL;
    for (size_t i = 0; i < promises.size(); ++i, ++checked_) {
      const auto [exact, unit, allowed] = promises[i];
      const auto error =
          static_cast<double>(std::abs(results[i] - exact) / unit);
      ASSERT_TRUE(Keeps(promises[i], format, results[i]))
          << results[i] << " is " << error << " units from " << exact
          << ", and " << allowed << " are allowed";
      ASSERT_LE(results[i], ceiling);
      if (format == format.accumulator() && std::isfinite(error)) {
        worst_ = std::max(worst_, error);
      }
    }
  }

  int64_t checked_ = 0;
  double worst_ = 0;
};

INSTANTIATE_TEST_SUITE_P(, Accuracy,
                         testing::ValuesIn(Registry({"sum", "mean", "sum_exp",
                                                     "logsumexp", "softmax",
                                                     "log_softmax"})),
                         testing::PrintToStringParamName());

TEST_P(Accuracy, OnTypicalValues) {
  for (const Pattern& pattern :
       {kOrdinary, Pattern{"uniform", Uniform},
        Pattern{"log probabilities", LogProbabilities}}) {
    for (const int64_t length : {1, 2, 3, 10, 100, 1000, 9999}) {
      Measure(std::min<int64_t>(500, 10'000 / length), length, pattern);
    }
    Measure(2, 50'257, pattern);
    Measure(1, 1'000'003, pattern);
  }
  if (GetParam().op == "softmax") {
    EXPECT_LT(worst(), 8);
  }
}

TEST_P(Accuracy, OnUnusualValues) {
  for (const Pattern& pattern : UnusualPatterns()) {
    for (const int64_t length : {1, 2, 7, 100, 1000}) {
      Measure(std::min<int64_t>(100, 8000 / length), length, pattern);
    }
    Measure(1, 50'257, pattern);
  }
}

}  // namespace
}  // namespace treefold::test
