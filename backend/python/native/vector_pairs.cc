#include "backend/python/native/vector_pairs.h"

#include <nanobind/nanobind.h>

#include <algorithm>

#include "backend/python/native/errors.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

// Of the axis `from_end`, where 1 is the last, under broadcasting.
int64_t Size(const DLTensor& tensor, int64_t from_end) {
  return from_end <= tensor.ndim ? tensor.shape[tensor.ndim - from_end] : 1;
}

void CheckLengths(const DLTensor& first, const DLTensor& second, int64_t axis) {
  const int32_t rank = std::min(first.ndim, second.ndim);
  if (axis < -rank || axis >= rank) {
    Raise(TREEFOLD_AXIS_OUT_OF_RANGE,
          nb::str("axis {} is outside [{}, {})").format(axis, -rank, rank));
  }
  if (axis >= 0 && first.ndim != second.ndim) {
    // The general way of a direct call first gives them one rank.
    throw nb::value_error("the vectors lie along different axes");
  }
  const int64_t from_end = axis < 0 ? -axis : rank - axis;
  if (Size(first, from_end) != Size(second, from_end)) {
    Raise(TREEFOLD_INVALID_ARGUMENT,
          nb::str("the vectors have different lengths, {} and {}")
              .format(Size(first, from_end), Size(second, from_end)));
  }
}

}  // namespace

void PairVectors(const DLTensor& first, const DLTensor& second, int64_t axis,
                 Tensor& broadcast) {
  CheckLengths(first, second, axis);
  const int32_t rank = std::max(first.ndim, second.ndim);
  if (rank > TREEFOLD_MAX_RANK) throw nb::value_error("too many axes");
  for (int32_t from_end = 1; from_end <= rank; ++from_end) {
    const bool repeats = Size(first, from_end) == 1;
    broadcast.shape[rank - from_end] = Size(repeats ? second : first, from_end);
    broadcast.strides[rank - from_end] =
        repeats ? 0 : first.strides[first.ndim - from_end];
  }
  broadcast.view = first;
  broadcast.view.ndim = rank;
  broadcast.view.shape = broadcast.shape.data();
  broadcast.view.strides = broadcast.strides.data();
}

}  // namespace treefold::python
