// The gradients of softmax and log_softmax, from their outputs.

#ifndef TREEFOLD_KERNELS_REDUCERS_SOFTMAX_BACKWARD_H_
#define TREEFOLD_KERNELS_REDUCERS_SOFTMAX_BACKWARD_H_

#include "kernels/reducers/exp_log.h"
#include "kernels/reducers/reducer.h"
#include "kernels/reducers/sum.h"

namespace treefold {

template <class V>
struct SoftmaxBackward : Dot<V> {
  struct ElementMap {
    static constexpr MapTraits kTraits = {.reads = {.data = 2}};

    TREEFOLD_INLINE V operator()(V gradient, V y) const {
      return y * (gradient - dot);
    }

    V dot;
  };

  TREEFOLD_INLINE ElementMap MapOut(V total, V /*count*/, auto& /*row*/) const {
    return {total};
  }
};

template <class V>
struct LogSoftmaxBackward : Sum<V> {
  struct ElementMap {
    static constexpr MapTraits kTraits = {.reads = {.data = 2}};

    TREEFOLD_INLINE V operator()(V gradient, V y) const {
      return Fma(Exp(y), minus_sum, gradient);
    }

    V minus_sum;
  };

  TREEFOLD_INLINE ElementMap MapOut(V total, V /*count*/, auto& /*row*/) const {
    return {-total};
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_SOFTMAX_BACKWARD_H_
