#include "backend/hosts/torch/native/tensors/promotion.h"

#include <algorithm>
#include <compare>
#include <cstdint>
#include <utility>

namespace treefold::torch_plugin {
namespace {

using Inputs = std::span<const Tensor* const>;

// 0 if the input is broadcast along this axis of `shape`.
int64_t StrideAlong(const Tensor& input, const Ints& shape, int axis) {
  const int own = axis - (shape.size() - input.rank());
  return own < 0 || input.shape[own] != shape[axis] ? 0 : input.strides[own];
}

// Less if axis `a` belongs inside axis `b`. Equal if no input has a say.
std::strong_ordering CompareAxes(Inputs inputs, const Ints& shape, int a,
                                 int b) {
  for (const Tensor* input : inputs) {
    const int64_t of_a = StrideAlong(*input, shape, a);
    const int64_t of_b = StrideAlong(*input, shape, b);
    if (of_a == 0 || of_b == 0) continue;
    if (of_a != of_b) return of_a <=> of_b;
    if (shape[a] > shape[b]) return std::strong_ordering::greater;
  }
  return std::strong_ordering::equal;
}

// The axes, innermost first. The comparison is not transitive, so the result
// depends on the algorithm, which must be an insertion sort as torch's is.
Ints AxesInMemoryOrder(Inputs inputs, const Ints& shape) {
  Ints order;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    int place = order.size();
    order.push_back(axis);
    for (int inner = place - 1; inner >= 0; --inner) {
      const auto comparison =
          CompareAxes(inputs, shape, static_cast<int>(order[inner]), axis);
      if (std::is_lt(comparison)) break;
      if (std::is_gt(comparison)) {
        std::swap(order[inner], order[std::exchange(place, inner)]);
      }
    }
  }
  return order;
}

}  // namespace

std::optional<DType> PromotedFloat(Inputs inputs) {
  // A 0-d float counts only if there is no float with axes.
  std::optional<DType> with_axes;
  std::optional<DType> without_axes;
  for (const Tensor* input : inputs) {
    const DType dtype = input->dtype;
    if (dtype.is_integral()) continue;
    if (!dtype.is_float()) return std::nullopt;
    std::optional<DType>& common = input->rank() > 0 ? with_axes : without_axes;
    if (common.value_or(dtype) == dtype) {
      common = dtype;
    } else {
      common = common == kFloat64 || dtype == kFloat64 ? kFloat64 : kFloat32;
    }
  }
  return with_axes ? with_axes : without_axes;
}

Ints PromotedStrides(Inputs inputs, const Ints& shape) {
  // torch tries these first. They differ from the sort in the strides that they
  // give to axes of size 1.
  const auto all = [&](const auto& holds) {
    return std::ranges::all_of(inputs, [&](const Tensor* input) {
      return input->shape == shape && holds(*input);
    });
  };
  if (all([](const Tensor& x) { return x.is_contiguous() || x.empty(); })) {
    return DenseStrides(shape, Format::kContiguous);
  }
  if (shape.size() == 4 && all([](const Tensor& x) {
        return x.is_contiguous(Format::kChannelsLast);
      })) {
    return DenseStrides(shape, Format::kChannelsLast);
  }
  const Tensor& first = *inputs[0];
  if (all([&](const Tensor& x) { return x.strides == first.strides; }) &&
      first.is_dense()) {
    return first.strides;
  }

  Ints strides = shape;
  uint64_t stride = 1;  // torch rejects a shape that makes this wrap.
  for (const int64_t axis : AxesInMemoryOrder(inputs, shape)) {
    strides[static_cast<int>(axis)] = static_cast<int64_t>(stride);
    stride *= std::max<int64_t>(shape[static_cast<int>(axis)], 1);
  }
  return strides;
}

}  // namespace treefold::torch_plugin
