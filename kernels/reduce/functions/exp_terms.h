#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_EXP_TERMS_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_EXP_TERMS_H_

#include "kernels/inline.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/lanes.h"

namespace treefold {

// The terms of one row's softmax denominator. A term is exp(x) times a power of
// two that the row's maximum sets, so that none overflows or is subnormal, and
// no accuracy is lost to x - maximum. They mean nothing if the maximum is not
// finite.
template <class V>
class ExpTerms {
 public:
  TREEFOLD_INLINE explicit ExpTerms(V maximum)
      : maximum_(maximum),
        shift_(Select(Abs(maximum) < V(kShiftFrom), V(0), maximum)),
        cutoff_(maximum - shift_ - V(kExpDepth<V>)),
        carrier_(CarrierFor(maximum - shift_)) {}

  TREEFOLD_INLINE V operator()(V x) const {
    const V shifted = x - shift_;
    return Select(shifted < cutoff_, V(0), ExtendedExp(shifted, carrier_));
  }

  TREEFOLD_INLINE V maximum() const { return maximum_; }

  TREEFOLD_INLINE V OfMaximum() const {
    return ExtendedExp(maximum_ - shift_, carrier_);
  }

  TREEFOLD_INLINE V NaNUnlessFinite(V result) const {
    return Select(IsFinite(maximum_), result, V(kNaN));
  }

 private:
  // From this maximum up, x is too large for ExtendedExp, but x - maximum is
  // exact, so that is used.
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

// weight * (maximum - x), or 0 if the weight is, even where x is -inf.
template <class V>
TREEFOLD_INLINE V WeightedDepth(V weight, V x, V maximum) {
  return Select(weight == V(0), V(0), weight * (maximum - x));
}

// Turns a term into a probability, which is NaN if the maximum is not finite.
template <class V>
struct Probability {
  TREEFOLD_INLINE static Probability Among(const ExpTerms<V>& terms, V total) {
    return {-total, terms.NaNUnlessFinite(V(1) / total)};
  }

  // term / total without a division: the residual corrects the last bit.
  TREEFOLD_INLINE V operator()(V term) const {
    const V quotient = term * reciprocal;
    return Fma(Fma(quotient, minus_total, term), reciprocal, quotient);
  }

  V minus_total;
  V reciprocal;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_EXP_TERMS_H_
