#include "backend/hosts/onnxruntime/native/axes.h"

#include <functional>
#include <numeric>
#include <string>

#include "backend/hosts/onnxruntime/native/host.h"

namespace treefold::ort {

int64_t NumElements(Shape shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

PerAxis DenseStrides(Shape shape) {
  PerAxis strides;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(NumElements(shape.subspan(axis + 1)));
  }
  return strides;
}

void RequireRank(Shape shape, size_t least, const char* what) {
  if (shape.size() >= least) return;
  Refuse(std::string(what) + " needs rank " + std::to_string(least) +
         " or more, not " + std::to_string(shape.size()));
}

void RefuseIndex(const char* what, int64_t index, int64_t count) {
  Refuse(std::string(what) + " " + std::to_string(index) + " is outside [" +
         std::to_string(-count) + ", " + std::to_string(count) + ")");
}

int Resolve(int64_t axis, Shape shape) {
  return static_cast<int>(ResolveIndex("axis", axis, std::ssize(shape)));
}

Axes Axes::Listed(std::span<const int64_t> axes, Shape shape) {
  Axes listed(shape);
  if (shape.empty()) return listed;
  for (const int64_t axis : axes) listed.reduced_.set(Resolve(axis, shape));
  return listed;
}

Axes Axes::All(Shape shape) {
  Axes all(shape);
  all.reduced_.set();
  return all;
}

Axes Axes::From(int64_t first, Shape shape) {
  Axes trailing = All(shape);
  trailing.reduced_ <<= Resolve(first, shape);
  return trailing;
}

PerAxis Axes::List() const {
  PerAxis list;
  for (int axis = 0; axis < std::ssize(shape_); ++axis) {
    if (reduced_[axis]) list.push_back(axis);
  }
  return list;
}

PerAxis Axes::ReducedShape(bool keepdims) const {
  PerAxis shape;
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    if (!reduced_[axis]) {
      shape.push_back(shape_[axis]);
    } else if (keepdims) {
      shape.push_back(1);
    }
  }
  return shape;
}

int64_t Axes::RowLength() const {
  int64_t length = 1;
  for (const int64_t axis : List()) length *= shape_[axis];
  return length;
}

}  // namespace treefold::ort
