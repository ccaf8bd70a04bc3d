#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_STREAM_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_STREAM_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/cpu/simd/bundle.h"
#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// A group is the leaves that are folded in registers. This many are enough for
// LaneJoiner to put the lanes in order on any target.
inline constexpr int kGroup = kMaxLanes;

// Contiguous elements, cut into leaves.
struct Stream {
  // Whether `count` leaves from `first` can be read whole.
  bool HasWhole(int64_t first, int count) const {
    return (first + count - 1) * step + reach <= length;
  }
  bool Has(int64_t leaf) const { return leaf * step < length; }
  int LengthOf(int64_t leaf) const {
    return static_cast<int>(std::min<int64_t>(step, length - leaf * step));
  }

  int64_t length;
  int step;   // The elements of a leaf.
  int reach;  // Those that reading it whole touches.
};

// Folds the group of leaves from `first`, where the stream may end at any
// point.
template <class R>
auto FoldRaggedGroup(const auto& joiner, const auto& read, Stream stream,
                     int64_t first) {
  constexpr int kQuarter = 4;
  std::array<typename R::State, kGroup / kQuarter> quarters;
  Unrolled<quarters.size()>([&](int i) { quarters[i] = R::Identity(); });
  for (int quarter = 0; quarter < std::ssize(quarters) && stream.Has(first);
       ++quarter, first += kQuarter) {
    if (stream.HasWhole(first, kQuarter)) {
      quarters[quarter] =
          FoldArray(joiner, read(Constant<kQuarter>(), first, Whole()));
    } else {
      auto leaves = ArrayOf<kQuarter>([](int) { return R::Identity(); });
      for (int i = 0; i < kQuarter && stream.Has(first + i); ++i) {
        leaves[i] =
            read(Constant<1>(), first + i, stream.LengthOf(first + i))[0];
      }
      quarters[quarter] = FoldArray(joiner, leaves);
    }
  }
  return FoldArray<kQuarter>(joiner, quarters);
}

// Folds a stream that is not empty to one vector whose lanes are subtrees, in
// order. read(n, first, count) is an array of the n leaves from `first`.
template <class R>
auto FoldStream(const auto& joiner, const auto& read, Stream stream) {
  using State = typename R::State;
  auto join = [&](State a, State b) {
    return joiner.template Join<2 * kGroup>(a, b);
  };

  // A binary counter: pending[k] holds 2^k groups while bit k of `groups` is
  // set.
  std::array<State, kPageBits> pending;
  uint64_t groups = 0;
  auto push = [&](State state) {
    int level = 0;
    for (; (groups >> level & 1) != 0; ++level) {
      state = join(pending[level], state);
    }
    pending[level] = state;
    ++groups;
  };

  int64_t next = 0;
  for (; stream.HasWhole(next, kGroup); next += kGroup) {
    push(FoldParts<kGroup / kBundle, kBundle>(joiner, [&](int i) {
      return FoldArray(joiner,
                       read(Constant<kBundle>(), next + i * kBundle, Whole()));
    }));
  }
  for (; stream.Has(next); next += kGroup) {
    push(FoldRaggedGroup<R>(joiner, read, stream, next));
  }

  // Empty the counter. The smallest subtree is joined with the identity at each
  // level where it has no sibling, which keeps the lanes in order.
  int level = std::countr_zero(groups);
  State state = pending[level];
  for (groups &= groups - 1; groups >> level != 0; ++level) {
    state = (groups >> level & 1) != 0 ? join(pending[level], state)
                                       : join(state, R::Identity());
  }
  return state;
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_STREAM_H_
