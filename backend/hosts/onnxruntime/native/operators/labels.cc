#include "backend/hosts/onnxruntime/native/operators/labels.h"

#include <span>
#include <string>

namespace treefold::ort {
namespace {

// The labels lack the axis of the classes.
size_t ScoresAxis(size_t labels_axis) {
  return labels_axis == 0 ? 0 : labels_axis + 1;
}

// The shape of the scores that have a label.
PerAxis RowsShape(Shape labels, Shape scores) {
  RequireRank(scores, 2, "a loss");
  if (labels.size() != scores.size() - 1) {
    Refuse("the labels have rank " + std::to_string(labels.size()) + ", not " +
           std::to_string(scores.size() - 1));
  }
  PerAxis shape(scores);
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    int64_t& size = shape[ScoresAxis(axis)];
    if (labels[axis] > size) {
      Refuse("axis " + std::to_string(axis) + " has " +
             std::to_string(labels[axis]) + " labels, but scores for only " +
             std::to_string(size));
    }
    size = labels[axis];
  }
  return shape;
}

}  // namespace

Labels::Labels(Context& context, const Tensor& given, Shape scores,
               std::optional<int64_t> ignore_index)
    : classes_(context.Temporary(kTypeOf<int64_t>, given.shape)),
      rows_shape_(RowsShape(given.shape, scores)),
      strides_(DenseStrides(scores)) {
  const int64_t num_classes = scores[1];
  const std::span classes = classes_.elements<int64_t>();
  int64_t count = 0;
  for (size_t i = 0; i < classes.size(); ++i) {
    const int64_t label = given.type == kTypeOf<int32_t>
                              ? static_cast<const int32_t*>(given.data)[i]
                              : static_cast<const int64_t*>(given.data)[i];
    if (label == ignore_index) {
      classes[i] = kIgnored;
    } else {
      classes[i] = ResolveIndex("label", label, num_classes);
      ++count;
    }
  }
  count_ = count;
}

Tensor Labels::RowsOf(const Tensor& scores) const {
  Tensor rows = scores.Reshaped(rows_shape_);
  rows.strides = strides_.begin();
  return rows;
}

int64_t Labels::RowOffset(int64_t label) const {
  int64_t offset = 0;
  for (size_t axis = classes_.shape.size(); axis-- > 0;) {
    offset += label % classes_.shape[axis] * strides_[ScoresAxis(axis)];
    label /= classes_.shape[axis];
  }
  return offset;
}

void Labels::PickNegated(const Tensor& scores, const Tensor& picked) const {
  const std::span classes = classes_.elements<const int64_t>();
  const size_t last_axis = classes_.shape.size() - 1;
  const size_t length = classes_.shape[last_axis];
  const int64_t step = strides_[ScoresAxis(last_axis)];
  VisitFloat(scores.type, [&]<class T>(T) {
    const std::span to = picked.elements<Widened<T>>();
    for (size_t first = 0; first < classes.size(); first += length) {
      const T* row = static_cast<const T*>(scores.data) + RowOffset(first);
      for (size_t i = first; i < first + length; ++i, row += step) {
        // From 0, so that a perfect score has a loss of +0.
        to[i] =
            classes[i] == kIgnored
                ? 0
                : 0 - static_cast<Widened<T>>(row[classes[i] * strides_[1]]);
      }
    }
  });
}

void Labels::PickWeights(const Tensor& weights, const Tensor& picked) const {
  if (weights.shape.size() != 1) Refuse("the weights must have rank 1");
  const std::span classes = classes_.elements<const int64_t>();
  VisitFloat(weights.type, [&]<class T>(T) {
    const std::span from = weights.elements<const T>();
    const std::span to = picked.elements<Widened<T>>();
    for (size_t i = 0; i < classes.size(); ++i) {
      to[i] = classes[i] == kIgnored
                  ? 0
                  : static_cast<Widened<T>>(from[ResolveIndex(
                        "the weight of label", classes[i], std::ssize(from))]);
    }
  });
}

}  // namespace treefold::ort
