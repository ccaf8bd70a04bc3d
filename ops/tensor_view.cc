#include "ops/tensor_view.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace treefold {

int64_t TensorView::stride(int axis) const {
  if (strides != nullptr) return strides[axis];
  int64_t product = 1;
  for (const int64_t size : shape.subspan(axis + 1)) product *= size;
  return product;
}

absl::Status CheckShape(absl::Span<const int64_t> shape) {
  int64_t product = 1;
  for (const int64_t size : shape) {
    // Zeros are passed over: a result's shape may leave them out.
    if (size < 0 ||
        __builtin_mul_overflow(product, std::max<int64_t>(size, 1), &product)) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "shape [%s] has %s", absl::StrJoin(shape, ", "),
          size < 0 ? "a negative size" : "2^63 elements or more"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Extent> ExtentOf(const TensorView& tensor) {
  if (tensor.empty()) return Extent{0, 0};
  if (tensor.data == nullptr) {
    return absl::InvalidArgumentError("a tensor has elements but no data");
  }
  const int bytes = Info(tensor.dtype).bytes;
  Extent extent;
  extent.begin = reinterpret_cast<uintptr_t>(tensor.data);
  bool overflow = __builtin_add_overflow(extent.begin, bytes, &extent.end);
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    int64_t reach;
    overflow |= __builtin_mul_overflow(tensor.shape[axis] - 1,
                                       tensor.stride(axis), &reach);
    overflow |= __builtin_mul_overflow(reach, bytes, &reach);
    uintptr_t& edge = reach < 0 ? extent.begin : extent.end;
    overflow |= __builtin_add_overflow(edge, reach, &edge);
  }
  if (overflow || extent.end - extent.begin > PTRDIFF_MAX) {
    return absl::InvalidArgumentError(
        "a tensor's strides reach outside the address space");
  }
  return extent;
}

bool MayOverlapItself(const TensorView& tensor) {
  if (tensor.strides == nullptr || tensor.empty()) return false;
  absl::InlinedVector<std::pair<int64_t, int64_t>, 8> strides_and_sizes;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape[axis] == 1) continue;
    strides_and_sizes.emplace_back(std::abs(tensor.stride(axis)),
                                   tensor.shape[axis]);
  }
  absl::c_sort(strides_and_sizes);
  int64_t reach = 0;
  for (const auto& [stride, size] : strides_and_sizes) {
    if (stride <= reach) return true;
    reach += stride * (size - 1);
  }
  return false;
}

}  // namespace treefold
