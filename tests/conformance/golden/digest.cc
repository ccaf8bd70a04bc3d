#include "tests/conformance/golden/digest.h"

#include <vector>

#include "tests/support/oracle.h"
#include "tests/support/random.h"

namespace treefold::test {
namespace {

Tensor InputOf(const golden::Recipe& recipe, const Shape& shape) {
  Random draws(0);
  std::vector<uint64_t> elements(NumElements(shape));
  for (uint64_t& bits : elements) {
    const uint64_t r = draws.Bits();
    const auto k = static_cast<int>(Random::Mix(r) % 1024);
    bits = k < recipe.specials_size() ? recipe.specials(k)
                                      : recipe.base() + (r & recipe.mask());
  }
  Tensor input(FindFormat(recipe.dtype()), shape);
  input.Write(elements);
  return input;
}

}  // namespace

uint64_t DigestOf(const golden::GoldenVectors& vectors,
                  const golden::Recipe& recipe, std::string_view op,
                  Outputs (*compute)(const Call&)) {
  Random draws(0);
  uint64_t digest = 0;
  for (const golden::Reduction& reduction : vectors.reduction()) {
    const Shape shape(reduction.shape().begin(), reduction.shape().end());
    const Axes axes(reduction.axes().begin(), reduction.axes().end());
    if (!IsDefined(op, shape, axes)) continue;
    const Tensor input = InputOf(recipe, shape);
    for (const Tensor& output :
         compute({op, input, axes, /*keepdims=*/false, reduction.wide()})) {
      for (const uint64_t bits : output.Read()) {
        digest += Random::Mix(bits + draws.Bits());
      }
    }
  }
  return digest;
}

}  // namespace treefold::test
