#ifndef TREEFOLD_KERNELS_MATH_COUNTER_H_
#define TREEFOLD_KERNELS_MATH_COUNTER_H_

#include <bit>
#include <cstdint>

#include "kernels/inline.h"

namespace treefold::cpu {

// Builds the tree on a stack from subtrees of one size that arrive in order, as
// a binary counter carries. Returns how many of the stack's `depth` entries the
// subtree numbered `index` must join before it is pushed. The last subtree may
// be smaller, and joins them all.
TREEFOLD_INLINE int CarriesAt(uint64_t index, int depth, bool is_last) {
  return is_last ? depth : std::countr_one(index);
}

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_MATH_COUNTER_H_
