// Seeded test data, the same on every machine.

#ifndef TREEFOLD_TESTS_SUPPORT_VALUES_H_
#define TREEFOLD_TESTS_SUPPORT_VALUES_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "tests/support/formats.h"
#include "tests/support/random.h"
#include "tests/support/tensor.h"

namespace treefold::test {

// A kind of row.
struct Pattern {
  std::string_view name;
  // `row` is not empty.
  void (*fill)(const Format& format, Random& random, std::span<uint64_t> row);
};

// Finite numbers of both signs and many sizes up to 9, so that any change of
// grouping shows in a sum. The extremes are often at the ends, or tied.
extern const Pattern kOrdinary;

// A few large pairs that cancel, and round away what is added to them first.
// A sum of these shows the grouping at the top of the tree.
extern const Pattern kAbsorbing;

// Zeros but for one short stretch, whose grouping no later rounding can hide.
extern const Pattern kSparse;

// Each row is ordinary, or else follows one of UnusualPatterns().
extern const Pattern kMixed;

// Special values, the ends of the range, ties, and masked or shifted logits.
std::span<const Pattern> UnusualPatterns();

// Fills each row of the reduction over `axes`.
void Fill(Tensor& tensor, const Axes& axes, const Pattern& pattern,
          Random& random);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_VALUES_H_
