#include "tests/support/textbook.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "absl/log/check.h"

namespace treefold::test {
namespace {

using Real = long double;
using Row = std::span<const double>;

static_assert(std::numeric_limits<Real>::digits >= 64);

// Kahan's, so that the error does not grow with the length.
Real Sum(Row row, auto term) {
  Real sum = 0;
  Real lost = 0;
  for (const Real x : row) {
    const Real next = term(x) - lost;
    const Real total = sum + next;
    lost = (total - sum) - next;
    sum = total;
  }
  return sum;
}

int TreeDepth(Row row) {
  return static_cast<int>(std::bit_width(row.size() - 1));
}

std::vector<Promise> SumOrMean(bool mean, const Format& format, Row row) {
  const Real total = Sum(row, [](Real x) { return x; });
  const Real size = Sum(row, [](Real x) { return std::abs(x); });
  const Real unit = size * format.Ulp(1) / 2;
  if (!std::isfinite(size)) return {};
  if (mean) {
    // Two more roundings: of the count, and of a quotient that may be
    // subnormal.
    const auto n = static_cast<Real>(row.size());
    return {{total / n, std::max<Real>(unit / n, format.Ulp(0)),
             TreeDepth(row) + 2}};
  }
  if (size > format.largest()) return {};  // A partial sum may overflow.
  return {{total, unit, TreeDepth(row)}};
}

}  // namespace

std::vector<Promise> Textbook(std::string_view op, const Format& accumulator,
                              Row row) {
  if (op == "sum" || op == "mean") {
    return SumOrMean(op == "mean", accumulator, row);
  }
  const Real max = std::ranges::max(row);
  if (!std::isfinite(max)) return {};
  const Real s = Sum(row, [&](Real x) { return std::exp(x - max); });
  const Real log_s = std::log(s);
  const auto ratio = [&](Real exact) -> Promise {
    return {exact, accumulator.Ulp(static_cast<double>(exact)),
            TreeDepth(row) + 6};
  };
  const auto logarithm = [&](Real exact) -> Promise {
    const double size = std::abs(static_cast<double>(exact));
    return {exact, accumulator.Ulp(std::max(1.0, size)), 4};
  };
  if (op == "sum_exp") return {ratio(s)};
  if (op == "logsumexp") return {logarithm(max + log_s)};
  CHECK(op == "softmax" || op == "log_softmax") << op;
  std::vector<Promise> promises;
  promises.reserve(row.size());
  for (const Real x : row) {
    promises.push_back(op == "softmax" ? ratio(std::exp(x - max) / s)
                                       : logarithm(x - max - log_s));
  }
  return promises;
}

}  // namespace treefold::test
