#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_MEAN_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_MEAN_H_

#include <limits>

#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/sum.h"
#include "ops/result.h"

namespace treefold {

// Less than 1 / count for any row, so that a sum of finite numbers, each scaled
// by this, is finite.
inline constexpr float kMeanScale = 0x1p-64F;

// Undoes kMeanScale. A mean of finite numbers stays finite, even if rounding
// has raised it.
template <class V>
TREEFOLD_INLINE V UnscaledMean(V scaled) {
  constexpr ScalarOf<V> kLargest = std::numeric_limits<ScalarOf<V>>::max();
  const V mean = scaled * V(1 / kMeanScale);
  return Select(IsFinite(scaled),
                MinOrNaN(MaxOrNaN(mean, V(-kLargest)), V(kLargest)), mean);
}

// The sum over the count. A row whose sum is not finite is summed again, scaled
// down, in case it only overflowed.
template <class V>
class Mean : public Sum<V> {
 public:
  using Prior = Sum<V>;

  TREEFOLD_INLINE Mean(const Prior& /*prior*/, V sum, V count)
      : mean_(sum / count) {}

  TREEFOLD_INLINE MaskOf<V> Needed() const { return !IsFinite(mean_); }

  TREEFOLD_INLINE V MapIn(V x) const { return x * V(kMeanScale); }

  TREEFOLD_INLINE void MapOut(V scaled_sum, V count, auto& row) const {
    row.Put(Result::kValue, Value(scaled_sum, count));
  }

  TREEFOLD_INLINE V Value(V scaled_sum, V count) const {
    if (!AnyLane(Needed())) return mean_;
    return Select(Needed(), UnscaledMean(scaled_sum / count), mean_);
  }

 private:
  V mean_;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_MEAN_H_
