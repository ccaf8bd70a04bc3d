#ifndef TREEFOLD_KERNELS_MATH_COUNTER_H_
#define TREEFOLD_KERNELS_MATH_COUNTER_H_

#include <bit>
#include <cstdint>

#include "kernels/inline.h"

namespace treefold::cpu {

// Equal subtrees that arrive in order build the tree on a stack, as a binary
// counter does. Returns how many of the stack's `depth` entries the subtree
// numbered `index` joins before it is pushed. The last may be a smaller one.
TREEFOLD_INLINE int CarriesAt(uint64_t index, int depth, bool is_last) {
  return is_last ? depth : std::countr_one(index);
}

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_MATH_COUNTER_H_
