#ifndef TREEFOLD_TESTS_SUPPORT_DATA_TENSOR_H_
#define TREEFOLD_TESTS_SUPPORT_DATA_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dlpack/dlpack.h"
#include "tests/support/data/formats.h"

namespace treefold::test {

using Shape = std::vector<int64_t>;
using Axes = std::vector<int64_t>;  // Negative ones count from the end.

// Fills all memory that holds no element. It makes what no float result may be,
// a negative NaN.
inline constexpr std::byte kPoison{0xff};

// How a tensor lies in memory. Entries for axes that it lacks are ignored, so
// one layout suits an input and any op's outputs.
struct Layout {
  // These axes go innermost, the last one furthest in. The rest are row-major.
  Axes inner;
  // Each axis is sliced by its step. Negative ones reverse, and 0 broadcasts.
  std::vector<int64_t> steps;
  // Elements between runs of the innermost axis. Negative makes them overlap.
  int64_t padding = 0;
  // Bytes before the first element in memory.
  int offset = 0;
};

int64_t NumElements(const Shape& shape);

Axes AllAxes(const Shape& shape);
bool Reduces(const Axes& axes, const Shape& shape, int64_t axis);

// A row is the elements that a reduction over `axes` combines.
int64_t RowLength(const Shape& shape, const Axes& axes);

// Of a tensor with one number for each row.
Shape RowShape(const Shape& shape, const Axes& axes, bool keepdims);

std::vector<int64_t> StridesOf(const Shape& shape, const Layout& layout);

// Borrows `shape` and `strides`.
DLTensor ViewOf(const Format& format, const Shape& shape,
                const std::vector<int64_t>& strides, const void* data,
                DLDevice device = {kDLCPU, 0});

// A strided tensor that owns its memory, on the host. At first it is poison.
class Tensor {
 public:
  Tensor(const Format& format, Shape shape, const Layout& layout = {});

  // Rounds `values`, which are in row-major order.
  static Tensor Of(const Format& format, Shape shape,
                   const std::vector<double>& values);

  // One broadcast element, so any shape is cheap.
  static Tensor Full(const Format& format, const Shape& shape, double value);

  // The same elements.
  Tensor With(const Layout& layout) const;

  // As in NumPy.
  Tensor BroadcastTo(const Shape& shape) const;

  // The bits of each element, a row of the reduction over `axes` at a time.
  // With no axes, that is row-major order. Of complex numbers, all the real
  // parts come first.
  std::vector<uint64_t> Read(const Axes& axes = {}) const;
  void Write(std::span<const uint64_t> bits, const Axes& axes = {});

  // Read, decoded.
  std::vector<double> Values(const Axes& axes = {}) const;

  // Whether every byte outside the elements is still poison.
  bool GapsAreUntouched() const;

  // How many numbers Read gives.
  int64_t size() const { return NumElements(shape_) * format_.num_parts(); }

  const Format& format() const { return format_; }
  const Shape& shape() const { return shape_; }
  const std::vector<int64_t>& strides() const { return strides_; }
  bool is_dense() const { return is_dense_; }

  // It ends with the last element in memory.
  std::span<std::byte> memory() { return memory_; }
  std::span<const std::byte> memory() const { return memory_; }

  // Where in memory() the element with all indices 0 is.
  int64_t origin() const { return origin_; }

  DLTensor View() const {
    return ViewOf(format_, shape_, strides_, memory_.data() + origin_);
  }

  std::string Describe() const;

 private:
  // Calls visit(element number, byte offset, an integer of a part's size).
  void ForEach(const Axes& axes, auto visit) const;

  Format format_;
  Shape shape_;
  std::vector<int64_t> strides_;
  bool is_dense_;
  int64_t origin_;
  std::vector<std::byte> memory_;
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DATA_TENSOR_H_
