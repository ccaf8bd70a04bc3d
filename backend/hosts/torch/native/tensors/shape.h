#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_SHAPE_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_SHAPE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/native/tensors/invalid_call.h"

namespace treefold::torch_plugin {

// A number for each axis. To keep tiny calls fast, it never allocates, and does
// not initialise or copy its unused entries.
class Ints {
 public:
  Ints() {}  // Unlike `= default`, never zeroes.
  explicit Ints(std::span<const int64_t> values) { Assign(values); }
  Ints(std::initializer_list<int64_t> values) { Assign(values); }
  Ints(const Ints& other) { Assign(other); }
  Ints& operator=(const Ints& other) {
    if (this != &other) Assign(other);
    return *this;
  }

  int size() const { return size_; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return begin() + size_; }
  int64_t operator[](int axis) const { return values_[axis]; }
  int64_t& operator[](int axis) { return values_[axis]; }

  bool operator==(const Ints& other) const {
    return std::ranges::equal(*this, other);
  }

  void push_back(int64_t value) {
    Require(size_ < TREEFOLD_MAX_RANK, "there are too many axes");
    values_[size_++] = value;
  }

  // It can overflow only for a shape that torch rejects, and then wraps.
  int64_t Product() const {
    uint64_t product = 1;
    for (const int64_t value : *this) product *= value;
    return static_cast<int64_t>(product);
  }

 private:
  void Assign(std::span<const int64_t> values) {
    size_ = 0;
    for (const int64_t value : values) push_back(value);
  }

  int size_ = 0;
  std::array<int64_t, TREEFOLD_MAX_RANK> values_;
};

// A set of axes.
struct Axes {
  static Axes Only(int axis) { return {uint64_t{1} << axis}; }
  static Axes First(int count) {
    return {count == 64 ? ~uint64_t{0} : Only(count).bits - 1};
  }
  static Axes Range(int begin, int end) { return First(end) - First(begin); }

  bool contains(int axis) const { return (bits >> axis & 1) != 0; }
  Axes operator-(Axes other) const { return {bits & ~other.bits}; }
  bool operator==(const Axes&) const = default;

  uint64_t bits = 0;
};

// Reads `dim` as torch does: 0 and -1 may name the axis that a 0-d tensor does
// not have.
Axes AxesOf(const Ints& dims, int rank);

// What is left of `shape` when `axes` are reduced.
Ints Reduced(const Ints& shape, Axes axes, bool keepdim);

// How many elements are reduced together.
int64_t RowLength(const Ints& shape, Axes axes);

enum class Format : uint8_t { kContiguous, kChannelsLast };

Ints DenseStrides(const Ints& shape, Format format);

// The format that torch's `suggest_memory_format` sees in these strides.
Format SuggestedFormat(const Ints& shape, const Ints& strides);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_SHAPE_H_
