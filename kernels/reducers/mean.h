#ifndef TREEFOLD_KERNELS_REDUCERS_MEAN_H_
#define TREEFOLD_KERNELS_REDUCERS_MEAN_H_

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
      mean = Select(Needed(), scaled_sum / count * V(kHeadroom), mean);
    }
    out.Put(Result::kValue, mean);
  }

 private:
  // More than any count, so the scaled sum of finite numbers is finite.
  static constexpr float kHeadroom = 0x1p64F;

  V mean_;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_MEAN_H_
