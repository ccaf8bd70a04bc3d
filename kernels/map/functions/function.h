// The contract between map functions and the loops of both devices.
//
// A function is a template over V, the lanes of kernels/math/lanes.h. It takes
// its op's inputs and then the attributes, and returns a V or, for several
// outputs, a std::array of them:
//
//   template <class V>
//   TREEFOLD_INLINE V Add(V x, V y, V alpha) { return Fma(alpha, y, x); }
//
// A lane's result must depend on that lane alone. Loops know it through a
// struct F that kernels/map/sources.bzl writes from the op's row:
//
//   static constexpr int kInputs, kAttributes, kOutputs;
//   static auto Apply(auto... arguments);
//
// The polynomials of this folder are minimax fits, whose coefficients were
// rounded to float32 one by one, lowest first, refitting the rest each time.

#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_FUNCTION_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_FUNCTION_H_

#include <array>
#include <type_traits>
#include <utility>

#include "kernels/inline.h"

namespace treefold::map {

// Returns the array of F's outputs. argument(i) is its argument number i, given
// as a std::integral_constant.
template <class F, int... kDone>
TREEFOLD_INLINE auto Evaluate(const auto& argument) {
  if constexpr (sizeof...(kDone) < F::kInputs + F::kAttributes) {
    return Evaluate<F, kDone..., sizeof...(kDone)>(argument);
  } else if constexpr (F::kOutputs == 1) {
    return std::array{
        F::Apply(argument(std::integral_constant<int, kDone>())...)};
  } else {
    return F::Apply(argument(std::integral_constant<int, kDone>())...);
  }
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_FUNCTION_H_
