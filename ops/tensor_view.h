#ifndef TREEFOLD_OPS_TENSOR_VIEW_H_
#define TREEFOLD_OPS_TENSOR_VIEW_H_

#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ops/device.h"
#include "ops/dtype.h"

namespace treefold {

// Someone else's tensor. Strides count elements and may be zero or negative.
struct TensorView {
  void* data;
  DType dtype;
  Device device;
  absl::Span<const int64_t> shape;
  const int64_t* strides;  // Null means dense and row-major.

  int rank() const { return static_cast<int>(shape.size()); }
  bool empty() const { return absl::c_linear_search(shape, 0); }
  int64_t stride(int axis) const;

  bool is_host_number() const {
    return shape.empty() && device.type == DeviceType::kCpu;
  }
};

// The addresses [begin, end) that hold a tensor; both are 0 if it is empty.
struct Extent {
  uintptr_t begin;
  uintptr_t end;

  bool Overlaps(Extent other) const {
    return begin < other.end && other.begin < end;
  }
};

// Fails if a tensor of valid shape could not fit in memory, wherever it lay.
absl::Status CheckStrides(const TensorView& tensor);

// Fails too if it has no data, or cannot fit where it is.
absl::StatusOr<Extent> ExtentOf(const TensorView& tensor);

// Whether each element of one lies exactly where the other has it. `a` is not
// empty, and `b` broadcasts to it.
bool IsSameView(const TensorView& a, const TensorView& b);

// False if the strides prove that every element has an address of its own.
// They do for any slice or permutation of a dense tensor.
bool MayOverlapItself(const TensorView& tensor);

}  // namespace treefold

#endif  // TREEFOLD_OPS_TENSOR_VIEW_H_
