#include "backend/golden/digest.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <utility>

#include "backend/golden/split_mix.h"

namespace treefold::golden {
namespace {

using Shape = std::vector<int64_t>;

Shape RowShape(const Reduction& reduction) {
  Shape kept;
  for (int64_t axis = 0; axis < std::ssize(reduction.shape); ++axis) {
    if (std::ranges::count(reduction.axes, axis) == 0) {
      kept.push_back(reduction.shape[axis]);
    }
  }
  return kept;
}

Input Values(const Recipe& recipe, Shape shape, uint64_t first_draw) {
  const size_t parts =
      Info(recipe.dtype).category == Category::kComplex ? 2 : 1;
  Bits bits(NumElements(shape) * parts);
  for (size_t i = 0; i < bits.size(); ++i) {
    const uint64_t r = Draw(first_draw + i);
    const uint64_t k = Mix(r) % 1024;
    bits[i] = k < recipe.specials.size() ? recipe.specials[k]
                                         : recipe.base + (r & recipe.mask);
  }
  return {recipe.dtype, std::move(shape), std::move(bits)};
}

Input Labels(const Reduction& reduction, uint64_t first_draw) {
  Shape shape = RowShape(reduction);
  Bits bits(NumElements(shape));
  const uint64_t row_length = NumElements(reduction.shape) / bits.size();
  for (size_t i = 0; i < bits.size(); ++i) {
    bits[i] = Draw(first_draw + i) % row_length;
  }
  return {DType::kInt64, std::move(shape), std::move(bits)};
}

std::vector<Input> InputsOf(const Recipe& recipe, const Signature& signature,
                            const Reduction& reduction) {
  std::vector<Input> inputs;
  for (const Role role : signature.inputs) {
    const uint64_t first_draw = uint64_t{inputs.size()} << 32;
    const Shape shape =
        IsForEachElement(role) ? reduction.shape : RowShape(reduction);
    inputs.push_back(role == Role::kLabels ? Labels(reduction, first_draw)
                                           : Values(recipe, shape, first_draw));
  }
  return inputs;
}

}  // namespace

size_t NumElements(std::span<const int64_t> shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

uint64_t DigestOf(std::span<const Reduction> reductions, const Recipe& recipe,
                  const Signature& signature, const Compute& compute) {
  if (signature.is_map) reductions = reductions.first(2);
  uint64_t digest = 0;
  uint64_t position = 0;
  for (const Reduction& reduction : reductions) {
    if (signature.one_axis_or_all && reduction.axes.size() > 1) continue;
    const std::vector<Input> inputs = InputsOf(recipe, signature, reduction);
    for (const Bits& output : compute(inputs, reduction)) {
      for (const uint64_t bits : output) digest += Mix(bits + Draw(position++));
    }
  }
  return digest;
}

}  // namespace treefold::golden
