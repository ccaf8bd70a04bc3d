#include "backend/hosts/torch/native/tensors/shape.h"

namespace treefold::torch_plugin {
namespace {

// The axis that is `depth` from the innermost in memory.
int AxisAt(int depth, int rank, Format format) {
  if (format == Format::kContiguous || depth == rank - 1) {
    return rank - 1 - depth;
  }
  return depth == 0 ? 1 : rank - depth;
}

}  // namespace

Axes AxesOf(const Ints& dims, int rank) {
  const int count = std::max(rank, 1);
  Axes axes;
  for (const int64_t dim : dims) {
    Require(-count <= dim && dim < count, "dim is out of range");
    const int axis = static_cast<int>(dim < 0 ? dim + count : dim);
    Require(!axes.contains(axis), "dim repeats an axis");
    axes.bits |= Axes::Only(axis).bits;
  }
  return rank == 0 ? Axes() : axes;
}

Ints Reduced(const Ints& shape, Axes axes, bool keepdim) {
  Ints reduced;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!axes.contains(axis)) {
      reduced.push_back(shape[axis]);
    } else if (keepdim) {
      reduced.push_back(1);
    }
  }
  return reduced;
}

int64_t RowLength(const Ints& shape, Axes axes) {
  const Axes others = Axes::First(shape.size()) - axes;
  return Reduced(shape, others, /*keepdim=*/false).Product();
}

Ints DenseStrides(const Ints& shape, Format format) {
  Ints strides = shape;
  uint64_t stride = 1;  // torch rejects a shape that makes this wrap.
  for (int depth = 0; depth < shape.size(); ++depth) {
    const int axis = AxisAt(depth, shape.size(), format);
    strides[axis] = static_cast<int64_t>(stride);
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Format SuggestedFormat(const Ints& shape, const Ints& strides) {
  using enum Format;
  const int rank = shape.size();
  if ((rank != 4 && rank != 5) || strides[1] == 0) return kContiguous;
  int64_t reach = 0;
  for (int depth = 0; depth < rank; ++depth) {
    const int axis = AxisAt(depth, rank, kChannelsLast);
    const bool is_ambiguous = axis == 0 && reach == strides[1];
    if (shape[axis] == 0 || strides[axis] < reach || is_ambiguous) {
      return kContiguous;
    }
    reach = strides[axis] * shape[axis];
  }
  return kChannelsLast;
}

}  // namespace treefold::torch_plugin
