// NumPy's broadcasting: shapes align at their last axes, and a size of 1, or a
// missing axis, repeats.

#ifndef TREEFOLD_OPS_BROADCAST_H_
#define TREEFOLD_OPS_BROADCAST_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "ops/tensor_view.h"

namespace treefold {

using Shape = absl::InlinedVector<int64_t, 8>;

// Whether `from` reaches `to` by repeating alone.
bool BroadcastsTo(absl::Span<const int64_t> from, absl::Span<const int64_t> to);

// Grows `shape` to what both it and `other` broadcast to. If there is no such
// shape, returns false and leaves it as it was.
[[nodiscard]] bool BroadcastWith(absl::Span<const int64_t> other, Shape& shape);

// Of a broadcast tensor, on the axis that is `from_end` before its last.
inline int64_t BroadcastStride(const TensorView& tensor, int from_end) {
  const int axis = tensor.rank() - 1 - from_end;
  return axis < 0 || tensor.shape[axis] == 1 ? 0 : tensor.stride(axis);
}

}  // namespace treefold

#endif  // TREEFOLD_OPS_BROADCAST_H_
