#ifndef TREEFOLD_OPS_AXIS_SET_H_
#define TREEFOLD_OPS_AXIS_SET_H_

#include <bit>
#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ops/limits.h"

namespace treefold {

// Some of the axes of a tensor of rank at most kMaxRank.
class AxisSet {
 public:
  static AxisSet All(int rank) {
    return AxisSet(rank == kMaxRank ? ~uint64_t{0} : (uint64_t{1} << rank) - 1);
  }

  // Negative axes count from the end. An axis that the tensor lacks is an
  // OutOfRange error, and a repeated one InvalidArgument.
  static absl::StatusOr<AxisSet> Of(absl::Span<const int64_t> axes, int rank);

  bool contains(int axis) const { return (bits_ >> axis & 1) != 0; }
  int size() const { return std::popcount(bits_); }

 private:
  explicit AxisSet(uint64_t bits) : bits_(bits) {}

  uint64_t bits_;
};

}  // namespace treefold

#endif  // TREEFOLD_OPS_AXIS_SET_H_
