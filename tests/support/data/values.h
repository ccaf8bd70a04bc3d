// Seeded test data, the same on every machine.

#ifndef TREEFOLD_TESTS_SUPPORT_DATA_VALUES_H_
#define TREEFOLD_TESTS_SUPPORT_DATA_VALUES_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "tests/support/data/formats.h"
#include "tests/support/data/random.h"
#include "tests/support/data/tensor.h"

namespace treefold::test {

// A kind of row.
struct Pattern {
  // `row` is not empty.
  using Filler = void (*)(const Format& format, Random& random,
                          std::span<uint64_t> row);

  std::string_view name;
  Filler fill;
  // If null: of any size that the type has, often with one or two extremes.
  Filler fill_integers = nullptr;
};

// Finite numbers of both signs and many sizes up to 9, so that any change of
// grouping shows in a sum. The extremes are often at the ends, or tied.
extern const Pattern kOrdinary;

// A few large pairs that cancel, and round away what is added to them first.
// A sum of these shows the grouping at the top of the tree.
extern const Pattern kAbsorbing;

// Zeros but for one short stretch, whose grouping no later rounding can hide.
extern const Pattern kSparse;

// Their product is in range, and not 0, though part of it may not be.
extern const Pattern kFactors;

// Logits of which one has nearly all of the probability; often the last.
extern const Pattern kConfident;

// Zeros or other values, often with a single exception.
extern const Pattern kTruths;

// Ordinary, but for some NaNs, which may be nearly all.
extern const Pattern kWithGaps;

// Each row is ordinary, or else follows one of UnusualPatterns().
extern const Pattern kMixed;

// Special values, the ends of the range, ties, masked, confident or shifted
// logits, and means far above the deviation.
std::span<const Pattern> UnusualPatterns();

// Fills each row of the reduction over `axes`.
void Fill(Tensor& tensor, const Axes& axes, const Pattern& pattern,
          Random& random);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DATA_VALUES_H_
