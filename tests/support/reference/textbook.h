// The usual formulas in long double, and how far from them the contract lets a
// result be.

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_TEXTBOOK_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_TEXTBOOK_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "tests/support/data/formats.h"
#include "tests/support/reference/arguments.h"

namespace treefold::test {

// Before it is rounded to the output's type, a result is within
// `allowed * unit` of `exact`.
struct Promise {
  long double exact;
  long double unit;
  int64_t allowed;
};

// One row's share of an output. Empty where the contract promises nothing.
using Promises = std::vector<Promise>;

// For each of the op's outputs, or none. Aborts for an op that it does not
// know.
std::vector<Promises> Textbook(std::string_view op, const Format& accumulator,
                               const Arguments<double>& row);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_TEXTBOOK_H_
