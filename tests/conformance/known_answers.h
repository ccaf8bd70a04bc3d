// Results that the contract states outright, and inputs that other libraries
// get wrong. They hold the oracle to account as well as the kernels.

#ifndef TREEFOLD_TESTS_CONFORMANCE_KNOWN_ANSWERS_H_
#define TREEFOLD_TESTS_CONFORMANCE_KNOWN_ANSWERS_H_

#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/data/call.h"
#include "tests/support/data/formats.h"

namespace treefold::test {

using Numbers = std::vector<double>;

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// `expected` has the numbers of each output, which are rounded to its type.
void ExpectAnswers(const Call& call, const std::vector<Numbers>& expected);

// Its tests run for each float type.
class KnownAnswers : public testing::TestWithParam<Format> {
 protected:
  static Tensor Vector(const Numbers& row) {
    return Tensor::Of(GetParam(), {std::ssize(row)}, row);
  }

  // Optional outputs that are not listed are left out.
  static void ExpectOutputs(std::string_view op, const Numbers& row,
                            const std::vector<Numbers>& expected,
                            std::optional<double> parameter = {});

  static void Expect(std::string_view op, const Numbers& row, double expected,
                     std::optional<double> parameter = {}) {
    ExpectOutputs(op, row, {Numbers{expected}}, parameter);
  }

  static void ExpectElements(std::string_view op, const Numbers& row,
                             const Numbers& expected,
                             std::optional<double> parameter = {}) {
    ExpectOutputs(op, row, {expected}, parameter);
  }
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_CONFORMANCE_KNOWN_ANSWERS_H_
