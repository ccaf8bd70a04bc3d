#include "ops/axis_set.h"

#include "absl/status/status.h"
#include "ops/message.h"

namespace treefold {

absl::StatusOr<AxisSet> AxisSet::Of(absl::Span<const int64_t> axes, int rank) {
  AxisSet set(0);
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) {
      return absl::OutOfRangeError(
          Message("axis %d is outside [%d, %d)", axis, -rank, rank));
    }
    const int position = static_cast<int>(axis < 0 ? axis + rank : axis);
    if (set.contains(position)) {
      return absl::InvalidArgumentError(
          Message("axis %d is repeated", position));
    }
    set.bits_ |= uint64_t{1} << position;
  }
  return set;
}

}  // namespace treefold
