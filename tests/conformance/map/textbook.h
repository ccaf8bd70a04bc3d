// What each map should give, and how far a result is from that.

#ifndef TREEFOLD_TESTS_CONFORMANCE_MAP_TEXTBOOK_H_
#define TREEFOLD_TESTS_CONFORMANCE_MAP_TEXTBOOK_H_

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tests/conformance/map/map_ops.h"
#include "tests/support/data/formats.h"

namespace treefold::test {

struct ExactElement {
  long double value;
  // Where terms may cancel, an ulp is that of the larger one, and a zero may
  // have either sign.
  std::optional<long double> term;
  // The bound holds only if this step on the way is 0, NaN or a normal number.
  long double step = 0;
};

struct MapFormula {
  // From the op's inputs and then its attributes, to its outputs.
  std::function<std::array<ExactElement, 2>(std::span<const double>)> evaluate;
  // Worth trying beside the defaults.
  std::vector<std::vector<double>> other_attributes;
};

// Null if the op has none.
const MapFormula* FindMapFormula(std::string_view op);

// The defaults and the others, rounded to `format` as kernels round them.
std::vector<std::vector<double>> AttributesToTry(const MapOp& op,
                                                 const Format& format);

// In ulp. A wrong NaN, infinity or sign of zero is infinitely far.
double UlpError(double result, const ExactElement& exact, const Format& format);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_CONFORMANCE_MAP_TEXTBOOK_H_
