// All that the tests know of each reduction: one entry in ops.cc. The
// conformance suite fails for an op of the catalog whose entry is incomplete.

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_OPS_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_OPS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "tests/support/data/formats.h"
#include "tests/support/data/values.h"
#include "tests/support/reference/arguments.h"
#include "tests/support/reference/results.h"
#include "tests/support/reference/signature.h"
#include "tests/support/reference/textbook.h"

namespace treefold::test {

// The op as scalar code for one row. It gives the very bits to return.
struct Definition {
  template <class T>
  using Function = void (*)(const Arguments<T>& in, Results& out);

  Function<float> on_float;
  Function<double> on_double;
  Function<Integer> on_integers;  // Null if it takes none.
  bool takes_complex;
};

// The op's textbook formula, with the error that is allowed.
struct Bound {
  std::function<Outcome(const Textbook&)> formula;
  // It holds for rows of finite numbers, and then for these too.
  enum class Also : uint8_t { kNothing, kMaskedLogits, kNaNs };
  Also also = Also::kNothing;
  // It may not hold where a term overflows or underflows.
  bool is_for_ordinary_values = false;
};

// What can be added to a row without changing a bit of its results.
struct Padding {
  enum class Place : uint8_t { kUnstated, kNowhere, kAfter, kBeforeOrAfter };
  Place place = Place::kUnstated;
  // For each input that has a number for each element. Before a row, -inf
  // stands for any masked logit.
  std::vector<double> values;
  // In place of `values`, for the methods that these parameters pick.
  std::map<double, std::vector<double>> values_for_parameter;
};

struct Reference {
  std::string_view name;
  Signature signature;
  Definition definition;
  Bound bound;
  Padding padding;
  // Values that show the op's faults: most products of ordinary ones are 0.
  const Pattern* usual_values = &kOrdinary;
};

// In the order of the golden vectors.
std::span<const Reference> References();

// Aborts if there is none.
const Reference& ReferenceOf(std::string_view op);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_OPS_H_
