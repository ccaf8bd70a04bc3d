#include "ops/axis_set.h"

#include "absl/status/status.h"
#include "absl/strings/str_format.h"

namespace treefold {

absl::StatusOr<AxisSet> AxisSet::Of(absl::Span<const int64_t> axes, int rank) {
  AxisSet set(0);
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) {
      return absl::OutOfRangeError(
          absl::StrFormat("axis %d is outside [%d, %d)", axis, -rank, rank));
    }
    const int position = static_cast<int>(axis < 0 ? axis + rank : axis);
    if (set.contains(position)) {
      return absl::InvalidArgumentError(
          absl::StrFormat("axis %d is repeated", position));
    }
    set.bits_ |= uint64_t{1} << position;
  }
  return set;
}

}  // namespace treefold
