// A call, row by row, as the oracle and the textbook see it.

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_ARGUMENTS_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_ARGUMENTS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tests/support/data/call.h"
#include "tests/support/data/formats.h"
#include "tests/support/reference/signature.h"

namespace treefold::test {

template <class T>
using Row = std::vector<T>;

template <class T>
struct Arguments {
  // Input number i. One with a number for each row has one element.
  const Row<T>& operator[](int i) const { return inputs[i]; }

  // Of the first input's elements, before any conversion.
  int64_t CountNonzero() const;

  std::vector<Row<T>> inputs;
  T parameter;
  bool has_labels;
  std::optional<Integer> label;  // Empty if it is ignored.
  const Format* given_format;
  std::span<const uint64_t> given;
};

// T is float or double for a call on floats, and Integer for one on integers.
// The parts of complex numbers are rows of their own.
template <class T>
void ForEachRow(const Call& call, const Signature& signature,
                absl::FunctionRef<void(const Arguments<T>&)> visit);

// The bits that `dtype` makes of an element.
uint64_t Convert(uint64_t bits, const Format& from, const Format& to);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_ARGUMENTS_H_
