// Both give NaN throughout a row whose maximum is not finite.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SOFTMAX_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SOFTMAX_H_

#include "kernels/reduce/functions/exp_sum.h"
#include "kernels/reduce/functions/exp_terms.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold {

template <class V>
struct Softmax : TermSum<V> {
  using TermSum<V>::TermSum;

  struct Epilogue {
    static constexpr EpilogueTraits kTraits = {.uses_term = true};

    TREEFOLD_INLINE V operator()(V /*x*/, V term) const {
      return probability(term);
    }

    Probability<V> probability;
  };

  TREEFOLD_INLINE Epilogue MapOut(V total, V /*count*/, auto& /*row*/) const {
    return {Probability<V>::Among(this->terms(), total)};
  }
};

template <class V>
struct LogSoftmax : ExpSum<V> {
  using ExpSum<V>::ExpSum;

  struct Epilogue {
    static constexpr EpilogueTraits kTraits = {};

    TREEFOLD_INLINE V operator()(V x) const { return x - maximum - log_sum; }

    V maximum;
    V log_sum;
  };

  TREEFOLD_INLINE Epilogue MapOut(typename ExpSum<V>::State total, V /*count*/,
                                  auto& /*row*/) const {
    return {this->maximum(), this->LogScaledSum(total)};
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SOFTMAX_H_
