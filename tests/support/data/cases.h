#ifndef TREEFOLD_TESTS_SUPPORT_DATA_CASES_H_
#define TREEFOLD_TESTS_SUPPORT_DATA_CASES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "tests/support/data/random.h"
#include "tests/support/data/tensor.h"
#include "tests/support/data/values.h"

namespace treefold::test {

// A reduction, for any op and dtype.
struct Case {
  Shape shape;
  Axes axes;
  Layout input;
  Layout output;
  const Pattern* pattern = nullptr;  // If null, the op's usual one, or mixed.
  std::optional<Format> given;       // If set, the data is converted from this.
  std::optional<Shape> coefficients;  // If not set, any that broadcasts.
};

// A few cases for each way that either device has to split the work.
std::vector<Case> EveryKindOfKernel();

// 2^k - 1, 2^k and 2^k + 1, for each power of two in [first, last].
std::vector<int64_t> AroundPowersOfTwo(int64_t first, int64_t last);

// `broadcast_step` is 0 if axes may be broadcast, and else 1.
Layout DrawLayout(const Shape& shape, int broadcast_step, Random& random);

// Any shape of rank 1 to 5 that is not empty, any axes and any layouts.
Case DrawCase(int64_t most_elements, Random& random);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DATA_CASES_H_
