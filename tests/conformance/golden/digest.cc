#include "tests/conformance/golden/digest.h"

#include <vector>

#include "tests/support/oracle.h"
#include "tests/support/random.h"

namespace treefold::test {
namespace {

// It goes on from draw(number * 2^32).
Random DrawsOfInput(uint64_t number) {
  return Random((number << 32) * 0x9e3779b97f4a7c15);
}

Tensor InputOf(const golden::Recipe& recipe, const Shape& shape, Random draws) {
  Tensor input(FindFormat(recipe.dtype()), shape);
  std::vector<uint64_t> elements(input.size());
  for (uint64_t& bits : elements) {
    const uint64_t r = draws.Bits();
    const auto k = static_cast<int>(Random::Mix(r) % 1024);
    bits = k < recipe.specials_size() ? recipe.specials(k)
                                      : recipe.base() + (r & recipe.mask());
  }
  input.Write(elements);
  return input;
}

Tensor LabelsOf(uint64_t classes, const Shape& shape, Random draws) {
  Tensor labels(kInt64, shape);
  std::vector<uint64_t> elements(labels.size());
  for (uint64_t& label : elements) label = draws.Bits() % classes;
  labels.Write(elements);
  return labels;
}

void AddOtherInputs(const golden::Recipe& recipe, Call& call) {
  const Shape& whole = call.input.shape();
  for (const Signature::Input& other : SignatureOf(call.op).others) {
    const Random draws = DrawsOfInput(call.others.size() + 1);
    const Shape shape = other.is_for_each_element()
                            ? whole
                            : RowShape(whole, call.axes, call.keepdims);
    call.others.emplace_back(
        other.role == Signature::Role::kLabels
            ? LabelsOf(RowLength(whole, call.axes), shape, draws)
            : InputOf(recipe, shape, draws));
  }
}

}  // namespace

uint64_t DigestOf(const golden::GoldenVectors& vectors,
                  const golden::Recipe& recipe, const Method& method,
                  Outputs (*compute)(const Call&)) {
  Random draws(0);
  uint64_t digest = 0;
  for (const golden::Reduction& reduction : vectors.reduction()) {
    const Shape shape(reduction.shape().begin(), reduction.shape().end());
    const Axes axes(reduction.axes().begin(), reduction.axes().end());
    if (!IsDefined(method, shape, axes)) continue;
    const Tensor input = InputOf(recipe, shape, DrawsOfInput(0));
    Call call = {.op = method.op,
                 .input = input,
                 .axes = axes,
                 .parameter = method.parameter};
    if (reduction.wide()) call.floats = input.format().accumulator();
    AddOtherInputs(recipe, call);
    for (const Tensor& output : compute(call)) {
      for (const uint64_t bits : output.Read()) {
        digest += Random::Mix(bits + draws.Bits());
      }
    }
  }
  return digest;
}

}  // namespace treefold::test
