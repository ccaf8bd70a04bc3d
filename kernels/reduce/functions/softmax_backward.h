// The gradients of softmax and log_softmax, from their outputs.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SOFTMAX_BACKWARD_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SOFTMAX_BACKWARD_H_

#include "kernels/math/exp_log.h"
#include "kernels/reduce/functions/lead.h"
#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/sum.h"

namespace treefold {

template <class V>
struct ProbabilityLead : LeadSearch<V> {
  static constexpr ReducerTraits kTraits = {.reads = {.data = 2}};

  TREEFOLD_INLINE MaskOf<V> IsMasked(V gradient, V y) const {
    return y == V(0) && IsFinite(gradient);
  }
};

template <class V>
struct SoftmaxBackward : FromLead<Dot<V>, ProbabilityLead<V>> {
  using FromLead<Dot<V>, ProbabilityLead<V>>::FromLead;

  struct Epilogue {
    static constexpr EpilogueTraits kTraits = {.reads = {.data = 2}};

    TREEFOLD_INLINE V operator()(V gradient, V y) const {
      return y * (gradient - dot);
    }

    V dot;
  };

  TREEFOLD_INLINE Epilogue MapOut(V total, V /*count*/, auto& /*row*/) const {
    return {total};
  }
};

template <class V>
struct LogProbabilityLead : LeadSearch<V> {
  static constexpr ReducerTraits kTraits = {.reads = {.data = 2}};

  TREEFOLD_INLINE MaskOf<V> IsMasked(V gradient, V y) const {
    return y <= V(-kMaskedDepth) && gradient == V(0);
  }
};

template <class V>
struct LogSoftmaxBackward : FromLead<Sum<V>, LogProbabilityLead<V>> {
  using FromLead<Sum<V>, LogProbabilityLead<V>>::FromLead;

  struct Epilogue {
    static constexpr EpilogueTraits kTraits = {.reads = {.data = 2}};

    // gradient - exp(y) * sum. At a confident label those two would cancel, so
    // the 1 in exp(y) is taken first.
    TREEFOLD_INLINE V operator()(V gradient, V y) const {
      const ExpApart<V> exp(y);
      return Fma(exp.rest, minus_sum,
                 Select(exp.has_one, gradient + minus_sum, gradient));
    }

    V minus_sum;
  };

  TREEFOLD_INLINE Epilogue MapOut(V total, V /*count*/, auto& /*row*/) const {
    return {-total};
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SOFTMAX_BACKWARD_H_
