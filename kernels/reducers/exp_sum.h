#ifndef TREEFOLD_KERNELS_REDUCERS_EXP_SUM_H_
#define TREEFOLD_KERNELS_REDUCERS_EXP_SUM_H_

#include "kernels/reducers/exp_log.h"
#include "kernels/reducers/extreme.h"
#include "kernels/reducers/reducer.h"
#include "kernels/reducers/sum.h"
#include "ops/result.h"

namespace treefold {

// The softmax denominator. A term is exp(x) times a power of two that the row's
// maximum sets, so that none overflows or is subnormal, and no accuracy is lost
// to x - maximum. The terms mean nothing if the maximum is not finite.
template <class V>
class ExpSum : public Sum<V> {
 public:
  using Prior = Max<V>;
  static constexpr ReducerTraits kTraits = {.cost = 8, .needs_tree = true};

  TREEFOLD_INLINE ExpSum(const Prior& /*prior*/, V maximum, V /*count*/)
      : maximum_(maximum),
        shift_(Select(Abs(maximum) < V(kShiftFrom), V(0), maximum)),
        cutoff_(maximum - shift_ - V(kExpDepth<V>)),
        carrier_(CarrierFor(maximum - shift_)) {}

  TREEFOLD_INLINE V MapIn(V x) const {
    const V shifted = x - shift_;
    return Select(shifted < cutoff_, V(0), ExtendedExp(shifted, carrier_));
  }

  TREEFOLD_INLINE void MapOut(V total, V /*count*/, auto& row) const {
    const MaskOf<V> finite = IsFinite(maximum_);
    const V s = ScaledSum(total);
    const V exp_of_maximum = Select(maximum_ < V(0), V(0), maximum_);
    row.Put(Result::kMaximum, maximum_);
    row.Put(Result::kScaledSum, Select(finite, s, exp_of_maximum));
    row.Put(Result::kValue, Select(finite, AddLog(maximum_, s), maximum_));
  }

  TREEFOLD_INLINE V maximum() const { return maximum_; }

  // The sum of exp(x - maximum), which is at least 1.
  TREEFOLD_INLINE V ScaledSum(V total) const {
    return total / ExtendedExp(maximum_ - shift_, carrier_);
  }

  // Its logarithm, or NaN if the maximum is not finite.
  TREEFOLD_INLINE V LogScaledSum(V total) const {
    return Select(IsFinite(maximum_), AddLog(V(0), ScaledSum(total)), V(kNaN));
  }

  // Likewise.
  TREEFOLD_INLINE V Reciprocal(V total) const {
    return Select(IsFinite(maximum_), V(1) / total, V(kNaN));
  }

 private:
  // From here up, ExtendedExp cannot take x, but x - maximum is exact.
  static constexpr float kShiftFrom = kIsFloat32<V> ? 0x1p16F : 0x1p32F;

  TREEFOLD_INLINE static V CarrierFor(V top) {
    const V zero = V(kIntegerCarrier<V>);
    return zero + V(kExpHeadroom<V>) - (CarriedLog2OfExp(top, zero) - zero);
  }

  V maximum_;
  V shift_;
  V cutoff_;
  V carrier_;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_EXP_SUM_H_
