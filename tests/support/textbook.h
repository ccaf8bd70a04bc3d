// The usual formulas in long double, and how far from them the contract lets a
// result be.

#ifndef TREEFOLD_TESTS_SUPPORT_TEXTBOOK_H_
#define TREEFOLD_TESTS_SUPPORT_TEXTBOOK_H_

#include <span>
#include <string_view>
#include <vector>

#include "tests/support/formats.h"

namespace treefold::test {

// Before it is rounded to the output's type, a result is within
// `allowed * unit` of `exact`.
struct Promise {
  long double exact;
  long double unit;
  int allowed;
};

// For each number in the op's last output, on one row of finite numbers and
// -inf. Empty where the contract promises nothing.
std::vector<Promise> Textbook(std::string_view op, const Format& accumulator,
                              std::span<const double> row);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_TEXTBOOK_H_
