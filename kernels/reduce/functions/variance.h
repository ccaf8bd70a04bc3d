#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_VARIANCE_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_VARIANCE_H_

#include "kernels/reduce/functions/mean.h"
#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/squares.h"
#include "kernels/reduce/functions/sum.h"
#include "ops/result.h"

namespace treefold {

// The sums of the deviations from a center, and of their squares. The first
// makes up for the center not being the exact mean.
template <class V>
class Deviations : public TwoSums<V> {
 public:
  using Prior = Mean<V>;
  using State = typename TwoSums<V>::State;
  static constexpr ReducerTraits kTraits = {.cost = 3, .needs_tree = true};

  TREEFOLD_INLINE Deviations(const Prior& prior, V total, V count)
      : mean_(prior.Value(total, count)), minus_center_(-mean_) {}

  TREEFOLD_INLINE State MapIn(V x) const {
    const V deviation = Fma(x, down_, minus_center_) * up_;
    return {deviation, deviation * deviation};
  }

 protected:
  V mean_;
  // Scaling down comes before the subtraction, which could overflow, and
  // scaling up after it.
  V down_ = V(1);
  V minus_center_;
  V up_ = V(1);
};

// Takes the deviations again, scaled and from a better center, in a row whose
// squares left the range or mostly measured the center's error.
template <class V>
class Variance : public Deviations<V> {
 public:
  using Prior = Deviations<V>;
  using State = typename Prior::State;

  TREEFOLD_INLINE Variance(const Prior& prior, State total, V count)
      : Prior(prior) {
    const auto [sum, squares] = total;
    const V error = sum / count;
    const MaskOf<V> too_large = IsFinite(mean_) && !IsFinite(squares);
    const MaskOf<V> too_small = squares < count * V(kTooSmall);
    const MaskOf<V> cancels = sum * error > squares * V(0.5F);
    const MaskOf<V> moves =
        (too_large || too_small || cancels) && IsFinite(error);
    const V scale = ScaleForSquares<V>(too_large, too_small);
    down_ = Select(too_large, scale, V(1));
    up_ = Select(too_small, scale, V(1));
    minus_center_ = -Select(moves, mean_ + error, mean_) * down_;
  }

  TREEFOLD_INLINE MaskOf<V> Needed() const {
    return down_ != up_ || Abs(mean_ + minus_center_) > V(0);
  }

  TREEFOLD_INLINE void MapOut(State total, V count, auto& row) const {
    const V freedom = MaxOrNaN(count - row.parameter(), V(0));
    const V variance = Spread(total, count) / freedom;
    const V unscale = Unscale(scale());
    row.Put(Result::kVariance, variance * unscale * unscale);
    row.Put(Result::kDeviation, Sqrt(variance) * unscale);
    row.Put(Result::kMean, mean_);
  }

 protected:
  using Prior::down_;
  using Prior::mean_;
  using Prior::minus_center_;
  using Prior::up_;

  TREEFOLD_INLINE V scale() const { return down_ * up_; }

  // The sum of the squared deviations from the exact mean, times scale^2.
  TREEFOLD_INLINE static V Spread(State total, V count) {
    const auto [sum, squares] = total;
    return MaxOrNaN(Fma(-sum, sum / count, squares), V(0));
  }

 private:
  // A mean square under this may have lost bits to underflow.
  static constexpr ScalarOf<V> kTooSmall = kIsFloat32<V> ? 0x1p-96 : 0x1p-900;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_VARIANCE_H_
