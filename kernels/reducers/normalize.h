// The normalisation layers. Layer, group and batch norm differ only in their
// axes, and in how the weight and the bias are broadcast.

#ifndef TREEFOLD_KERNELS_REDUCERS_NORMALIZE_H_
#define TREEFOLD_KERNELS_REDUCERS_NORMALIZE_H_

#include "kernels/reducers/reducer.h"
#include "kernels/reducers/squares.h"
#include "kernels/reducers/variance.h"
#include "ops/result.h"

namespace treefold {

// 1 / sqrt(variance + eps), from a variance that was taken of scaled numbers.
template <class V>
struct InverseDeviation {
  TREEFOLD_INLINE InverseDeviation(V scaled_variance, V scale, V eps) {
    const V sum = scaled_variance + eps * scale * scale;
    // There the scale would take eps out of range.
    const MaskOf<V> eps_alone = scaled_variance == V(0) ||
                                (IsFinite(scaled_variance) && !IsFinite(sum));
    const V inverse = V(1) / Sqrt(Select(eps_alone, eps, sum));
    value = Select(eps_alone, inverse, inverse * scale);
    for_scaled =
        Select(eps_alone && scale > V(1), inverse * Unscale(scale), inverse);
  }

  V value;
  V for_scaled;  // What normalises the scaled numbers.
};

template <class V>
struct Standardize : Variance<V> {
  using Variance<V>::Variance;

  struct ElementMap {
    static constexpr MapTraits kTraits = {.reads = {.coefficients = 2}};

    TREEFOLD_INLINE V operator()(V x, V weight, V bias) const {
      const V deviation = Fma(Fma(x, down, minus_center), up, minus_error);
      return Fma(deviation * factor, weight, bias);
    }

    V down;
    V minus_center;
    V up;
    V minus_error;
    V factor;
  };

  TREEFOLD_INLINE ElementMap MapOut(typename Variance<V>::State total, V count,
                                    auto& row) const {
    const V error = total.first / count;
    const V variance = this->Spread(total, count) / count;
    const V unscale = Unscale(this->scale());
    const InverseDeviation<V> inverse(variance, this->scale(), row.parameter());
    const V mean =
        Fma(error, unscale, -this->minus_center_ * Unscale(this->down_));
    row.Put(Result::kMean, Select(IsFinite(mean), mean, this->mean_));
    row.Put(Result::kInverseDeviation, inverse.value);
    row.Put(Result::kVariance, variance * unscale * unscale);
    return {this->down_, this->minus_center_, this->up_, -error,
            inverse.for_scaled};
  }
};

template <class V>
struct RmsNorm : Norm<V> {
  using Norm<V>::Norm;

  struct ElementMap {
    static constexpr MapTraits kTraits = {.reads = {.coefficients = 1}};

    TREEFOLD_INLINE V operator()(V x, V weight) const {
      return x * scale * factor * weight;
    }

    V scale;
    V factor;
  };

  TREEFOLD_INLINE ElementMap MapOut(V squares, V count, auto& row) const {
    const InverseDeviation<V> inverse(squares / count, this->scale(),
                                      row.parameter());
    row.Put(Result::kInverseDeviation, inverse.value);
    return {this->scale(), inverse.for_scaled};
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_NORMALIZE_H_
