#include "ops/tensor_view.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "ops/broadcast.h"

namespace treefold {
namespace {

// More than any address space, and few enough that a stride or two past the
// end is still no overflow.
constexpr int64_t kMaxBytes = int64_t{1} << 60;

// In bytes, from a tensor's first element.
struct Reach {
  int64_t before;
  int64_t onward;
};

// Of a tensor that has elements. Empty if it spans over kMaxBytes.
std::optional<Reach> ReachOf(const TensorView& tensor) {
  const int bytes = Info(tensor.dtype).bytes;
  Reach reach = {0, bytes};
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    int64_t span;
    if (__builtin_mul_overflow(tensor.shape[axis] - 1, tensor.stride(axis),
                               &span) ||
        __builtin_mul_overflow(span, bytes, &span) || span < -kMaxBytes ||
        span > kMaxBytes) {
      return std::nullopt;
    }
    (span < 0 ? reach.before : reach.onward) += std::abs(span);
    if (reach.before + reach.onward > kMaxBytes) return std::nullopt;
  }
  return reach;
}

bool IsRowMajor(const TensorView& tensor) {
  if (tensor.strides == nullptr) return true;
  int64_t dense_stride = 1;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    if (tensor.strides[axis] != dense_stride) return false;
    dense_stride *= tensor.shape[axis];
  }
  return true;
}

absl::Status OutsideMemory() {
  return absl::InvalidArgumentError(
      "a tensor's strides reach outside the address space");
}

}  // namespace

int64_t TensorView::stride(int axis) const {
  if (strides != nullptr) return strides[axis];
  int64_t product = 1;
  for (const int64_t size : shape.subspan(axis + 1)) product *= size;
  return product;
}

absl::Status CheckStrides(const TensorView& tensor) {
  return tensor.empty() || ReachOf(tensor).has_value() ? absl::OkStatus()
                                                       : OutsideMemory();
}

absl::StatusOr<Extent> ExtentOf(const TensorView& tensor) {
  if (tensor.empty()) return Extent{0, 0};
  if (tensor.data == nullptr) {
    return absl::InvalidArgumentError("a tensor has elements but no data");
  }
  const auto first = reinterpret_cast<uintptr_t>(tensor.data);
  const std::optional<Reach> reach = ReachOf(tensor);
  Extent extent;
  if (!reach.has_value() ||
      __builtin_sub_overflow(first, reach->before, &extent.begin) ||
      __builtin_add_overflow(first, reach->onward, &extent.end)) {
    return OutsideMemory();
  }
  return extent;
}

bool IsSameView(const TensorView& a, const TensorView& b) {
  for (int from_end = 0; from_end < a.rank(); ++from_end) {
    if (BroadcastStride(a, from_end) != BroadcastStride(b, from_end)) {
      return false;
    }
  }
  return a.data == b.data && Info(a.dtype).bytes == Info(b.dtype).bytes;
}

bool MayOverlapItself(const TensorView& tensor) {
  if (tensor.empty() || IsRowMajor(tensor)) return false;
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
