#include "tests/conformance/map/textbook.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace treefold::test {

std::vector<std::vector<double>> AttributesToTry(const MapOp& op,
                                                 const Format& format) {
  std::vector<std::vector<double>> all =
      FindMapFormula(op.name)->other_attributes;
  all.insert(all.begin(), op.default_attributes);
  for (std::vector<double>& attributes : all) {
    for (double& each : attributes) each = format.Round(each);
  }
  return all;
}

double UlpError(double result, const ExactElement& exact,
                const Format& format) {
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  const long double step = std::abs(exact.step);
  if (step > format.largest() ||
      (step > 0 && step < PowerOfTwo(format.min_exponent()))) {
    return 0;
  }
  if (std::isnan(result) || std::isnan(exact.value)) {
    return std::isnan(result) && std::isnan(exact.value) ? 0 : kWrong;
  }
  const bool signs_differ = std::signbit(result) != std::signbit(exact.value);
  if (result == 0 && !exact.term.has_value() && signs_differ) return kWrong;

  // An infinite result stands for the next number after the largest, or any
  // beyond.
  long double given = result;
  if (std::isinf(result)) {
    const long double overflow = 2.0L * PowerOfTwo(format.max_exponent);
    if (!signs_differ && std::abs(exact.value) >= overflow) return 0;
    given = std::copysign(overflow, given);
  }
  const long double size =
      std::fmax(std::abs(exact.value), std::abs(exact.term.value_or(0)));
  const double ulp = format.Ulp(
      static_cast<double>(std::min<long double>(size, format.largest())));
  return static_cast<double>(std::abs(given - exact.value) / ulp);
}

}  // namespace treefold::test
