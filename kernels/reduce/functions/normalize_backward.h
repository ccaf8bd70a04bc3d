// The gradients of the normalisation layers, from the statistics that they
// returned.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_NORMALIZE_BACKWARD_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_NORMALIZE_BACKWARD_H_

#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/sum.h"
#include "ops/result.h"

namespace treefold {

// The sums of a gradient, and of its product with the normalised input.
template <class V>
struct GradientSums : TwoSums<V> {
  using State = typename TwoSums<V>::State;

  TREEFOLD_INLINE static V Normalized(V x, V inverse_deviation, V mean) {
    return (x - mean) * inverse_deviation;
  }

  TREEFOLD_INLINE static void Put(State total, V count, auto& row) {
    row.Put(Result::kSum, Sum<V>::Total(total.first, count));
    row.Put(Result::kValue, Sum<V>::Total(total.second, count));
  }
};

template <class V>
struct NormWeightBackward : GradientSums<V> {
  using State = typename GradientSums<V>::State;
  static constexpr ReducerTraits kTraits = {
      .cost = 3, .needs_tree = true, .reads = {.data = 2, .coefficients = 2}};

  TREEFOLD_INLINE State MapIn(V gradient, V x, V inverse_deviation,
                              V mean) const {
    return {gradient, gradient * this->Normalized(x, inverse_deviation, mean)};
  }

  TREEFOLD_INLINE void MapOut(State total, V count, auto& row) const {
    this->Put(total, count, row);
  }
};

template <class V>
struct NormBackward : GradientSums<V> {
  using State = typename GradientSums<V>::State;
  static constexpr ReducerTraits kTraits = {
      .cost = 3, .needs_tree = true, .reads = {.data = 2, .coefficients = 1}};

  TREEFOLD_INLINE static NormBackward For(const auto& row) {
    return {{}, row.input(0), row.input(1)};
  }

  TREEFOLD_INLINE State MapIn(V gradient, V x, V weight) const {
    const V weighted = gradient * weight;
    return {weighted, weighted * this->Normalized(x, inverse_deviation, mean)};
  }

  struct Epilogue {
    static constexpr EpilogueTraits kTraits = {.reads =
                                                   NormBackward::kTraits.reads};

    TREEFOLD_INLINE V operator()(V gradient, V x, V weight) const {
      const V z = GradientSums<V>::Normalized(x, inverse_deviation, mean);
      return Fma(z, minus_slope, gradient * weight - offset) * factor;
    }

    V inverse_deviation;
    V mean;
    V offset;
    V minus_slope;
    V factor;
  };

  TREEFOLD_INLINE Epilogue MapOut(State total, V count, auto& row) const {
    this->Put(total, count, row);
    const MaskOf<V> centered = row.parameter() != V(0);
    return {inverse_deviation, mean,
            Select(centered, total.first / count, V(0)), -total.second / count,
            inverse_deviation * row.input(2)};
  }

  V inverse_deviation;
  V mean;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_NORMALIZE_BACKWARD_H_
