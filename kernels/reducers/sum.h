#ifndef TREEFOLD_KERNELS_REDUCERS_SUM_H_
#define TREEFOLD_KERNELS_REDUCERS_SUM_H_

#include "kernels/reducers/reducer.h"
#include "ops/result.h"

namespace treefold {

template <class V>
struct Sum {
  using State = V;
  static constexpr ReducerTraits kTraits = {.cost = 1, .needs_tree = true};

  // Not +0, which would turn a sum of -0 into +0.
  TREEFOLD_INLINE static V Identity() { return V(-0.0F); }
  TREEFOLD_INLINE V MapIn(V x, IndexOf<V> /*position*/) const { return x; }
  TREEFOLD_INLINE static V Reduce(V a, V b) { return a + b; }

  TREEFOLD_INLINE void MapOut(V total, V count, auto& out) const {
    out.Put(Result::kValue, Select(count == V(0), V(0), total));
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCERS_SUM_H_
