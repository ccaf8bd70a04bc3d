#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_AXES_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_AXES_H_

#include <array>
#include <bitset>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "backend/api/treefold.h"

namespace treefold::ort {

using Shape = std::span<const int64_t>;

// A number for each axis, held off the heap.
class PerAxis {
 public:
  PerAxis() = default;
  explicit PerAxis(Shape numbers) {
    for (const int64_t number : numbers) push_back(number);
  }
  PerAxis(std::initializer_list<int64_t> numbers) : PerAxis(Shape(numbers)) {}

  void push_back(int64_t number) { numbers_[size_++] = number; }
  int64_t& operator[](size_t axis) { return numbers_[axis]; }
  int64_t operator[](size_t axis) const { return numbers_[axis]; }
  const int64_t* begin() const { return numbers_.data(); }
  const int64_t* end() const { return begin() + size_; }

 private:
  std::array<int64_t, TREEFOLD_MAX_RANK> numbers_;
  size_t size_ = 0;
};

int64_t NumElements(Shape shape);

// Of a row-major tensor, in elements.
PerAxis DenseStrides(Shape shape);

// Refuses a rank below `least`, in the name of `what`.
void RequireRank(Shape shape, size_t least, const char* what);

[[noreturn]] void RefuseIndex(const char* what, int64_t index, int64_t count);

// These count a negative one from the end, and refuse one that is out of range.
inline int64_t ResolveIndex(const char* what, int64_t index, int64_t count) {
  if (index < -count || index >= count) RefuseIndex(what, index, count);
  return index < 0 ? index + count : index;
}
int Resolve(int64_t axis, Shape shape);

// The axes of a tensor that a node reduces. It must not outlive the shape.
class Axes {
 public:
  // As in the host's own kernels, an axis may be listed twice, and a scalar
  // is its own row whatever is listed.
  static Axes Listed(std::span<const int64_t> axes, Shape shape);
  static Axes All(Shape shape);
  static Axes None() { return Axes({}); }
  static Axes From(int64_t first, Shape shape);

  PerAxis List() const;
  PerAxis ReducedShape(bool keepdims) const;
  int64_t RowLength() const;

 private:
  explicit Axes(Shape shape) : shape_(shape) {}

  Shape shape_;
  std::bitset<TREEFOLD_MAX_RANK> reduced_;
};

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_AXES_H_
