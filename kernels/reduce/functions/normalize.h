// The normalisation layers. Layer, group and batch norm differ only in their
// axes, and in how the weight and the bias are broadcast.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_NORMALIZE_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_NORMALIZE_H_

#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/squares.h"
#include "kernels/reduce/functions/variance.h"
#include "ops/result.h"

namespace treefold {

// 1 / sqrt(variance + eps), from a variance that was taken of scaled numbers.
template <class V>
struct InverseDeviation {
  TREEFOLD_INLINE InverseDeviation(V scaled_variance, V scale, V eps) {
    const V unscale = Unscale(scale);
    const V sum = scaled_variance + eps * scale * scale;
    // Where scaling would take eps out of range, unscale the variance instead.
    const MaskOf<V> unscaled = scaled_variance == V(0) ||
                               (IsFinite(scaled_variance) && !IsFinite(sum));
    const V inverse =
        V(1) /
        Sqrt(Select(unscaled, scaled_variance * unscale * unscale + eps, sum));
    value = Select(unscaled, inverse, inverse * scale);
    for_scaled = Select(unscaled && scale > V(1), inverse * unscale, inverse);
  }

  V value;
  V for_scaled;  // What normalises the scaled numbers.
};

template <class V>
struct Standardize : Variance<V> {
  using Variance<V>::Variance;

  struct Epilogue {
    static constexpr EpilogueTraits kTraits = {.reads = {.coefficients = 2}};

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

  TREEFOLD_INLINE Epilogue MapOut(typename Variance<V>::State total, V count,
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

  struct Epilogue {
    static constexpr EpilogueTraits kTraits = {.reads = {.coefficients = 1}};

    TREEFOLD_INLINE V operator()(V x, V weight) const {
      return x * first_factor * second_factor * weight;
    }

    V first_factor;
    V second_factor;
  };

  TREEFOLD_INLINE Epilogue MapOut(V squares, V count, auto& row) const {
    const InverseDeviation<V> inverse(squares / count, this->scale(),
                                      row.parameter());
    row.Put(Result::kInverseDeviation, inverse.value);
    // Scaling down comes last, so that small elements do not underflow.
    const MaskOf<V> scales_up = this->scale() > V(1);
    return {Select(scales_up, this->scale(), inverse.for_scaled),
            Select(scales_up, inverse.for_scaled, this->scale())};
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_NORMALIZE_H_
