// Reducers of bools, which are 0 or 1 in their lanes.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_TRUTH_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_TRUTH_H_

#include "kernels/reduce/functions/extreme.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold {

template <class V>
struct Any : Max<V> {
  TREEFOLD_INLINE static V Identity() { return V(0); }
};

template <class V>
struct All : Min<V> {
  TREEFOLD_INLINE static V Identity() { return V(1); }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_TRUTH_H_
