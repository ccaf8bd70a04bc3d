#ifndef TREEFOLD_KERNELS_REDUCERS_MEAN_H_
#define TREEFOLD_KERNELS_REDUCERS_MEAN_H_

#include <limits>

#include "kernels/reducers/reducer.h"
#include "kernels/reducers/sum.h"
#include "ops/result.h"

namespace treefold {

// The sum over the count. A row whose sum is not finite is summed again, scaled
// down, in case it only overflowed.
template <class V>
class Mean : public Sum<V> {
 public:
  using Prior = Sum<V>;

  TREEFOLD_INLINE Mean(const Prior& /*prior*/, V sum, V count)
      : mean_(sum / count) {}

  TREEFOLD_INLINE MaskOf<V> Needed() const { return !IsFinite(mean_); }

  TREEFOLD_INLINE V MapIn(V x, IndexOf<V> /*position*/) const {
    return x * V(1 / kHeadroom);
  }

  TREEFOLD_INLINE void MapOut(V scaled_sum, V count, auto& out) const {
    V mean = mean_;
    if (AnyLane(Needed())) {
      mean = Select(Needed(), ScaledBack(scaled_sum / count), mean);
    }
    out.Put(Result::kValue, mean);
  }

 private:
  // More than any count, so the scaled sum of finite numbers is finite.
  static constexpr float kHeadroom = 0x1p64F;
  static constexpr ScalarOf<V> kLargest =
      std::numeric_limits<ScalarOf<V>>::max();

  // A mean of finite numbers stays finite, even if rounding has raised it.
  TREEFOLD_INLINE static V ScaledBack(V scaled) {
    const V mean = scaled * V(kHeadroom);
    return Select(IsFinite(scaled),
                  MinOrNaN(MaxOrNaN(mean, V(-kLargest)), V(kLargest)), mean);
  }

  V mean_;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_MEAN_H_
