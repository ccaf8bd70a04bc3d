#ifndef TREEFOLD_EXAMPLES_NEW_REDUCER_MEAN_DEVIATION_H_
#define TREEFOLD_EXAMPLES_NEW_REDUCER_MEAN_DEVIATION_H_

#include "kernels/reduce/functions/mean.h"
#include "kernels/reduce/functions/sum.h"

namespace treefold {

// The mean of |x - mean(x)|. The sum's state, identity and tree are inherited.
template <class V>
class MeanDeviation : public Sum<V> {
 public:
  using Prior = Mean<V>;

  TREEFOLD_INLINE MeanDeviation(const Prior& prior, V total, V count)
      : mean_(prior.Value(total, count)) {}

  TREEFOLD_INLINE V MapIn(V x) const { return Abs(x - mean_); }

  TREEFOLD_INLINE void MapOut(V total, V count, auto& row) const {
    row.Put(Result::kValue, total / count);
  }

 private:
  V mean_;
};

}  // namespace treefold

#endif  // TREEFOLD_EXAMPLES_NEW_REDUCER_MEAN_DEVIATION_H_
