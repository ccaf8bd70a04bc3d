// The first layer of the tree: what one thread folds alone.

#ifndef TREEFOLD_KERNELS_CUDA_THREAD_H_
#define TREEFOLD_KERNELS_CUDA_THREAD_H_

#include <cstdint>

#include "kernels/inline.h"
#include "kernels/math/state.h"

namespace treefold::cuda {

// How many of the `length` elements from `first` on lie before `end`.
template <class Index>
TREEFOLD_INLINE int CountBefore(Index end, Index first, int length) {
  const Index left = end - first;
  return left >= length ? length : left > 0 ? static_cast<int>(left) : 0;
}

// The tree over state_at(kFirst), ..., state_at(kFirst + N - 1).
template <class R, int N, int kFirst = 0>
TREEFOLD_INLINE StateOf<R> Tree(const auto& state_at) {
  if constexpr (N == 1) {
    return state_at(kFirst);
  } else {
    const StateOf<R> earlier = Tree<R, N / 2, kFirst>(state_at);
    return R::Reduce(earlier, Tree<R, N / 2, kFirst + N / 2>(state_at));
  }
}

// The tree over the first `count` states. `whole` says that `count` is at least
// N. It is a separate argument so that it can be uniform across a warp.
template <class R, int N>
TREEFOLD_INLINE StateOf<R> FoldStates(const StateOf<R> (&states)[N], bool whole,
                                      int count) {
  if (whole) return Tree<R, N>([&](int i) { return states[i]; });
  return Tree<R, N>(
      [&](int i) { return i < count ? states[i] : R::Identity(); });
}

// The tree over fold_tile(0), ..., fold_tile(num_tiles - 1), for at most
// 2^kLevels tiles, in one sweep. As in a binary counter, a finished subtree
// waits for its sibling at its level. The levels are registers: a stack in
// local memory would be written through to DRAM.
template <class R, int kLevels>
TREEFOLD_INLINE StateOf<R> FoldTiles(int num_tiles, const auto& fold_tile) {
  StateOf<R> state = R::Identity();
  [[maybe_unused]] StateOf<R> waiting[kLevels] = {};
  TREEFOLD_ROLLED
  for (int tile = 0; tile < num_tiles; ++tile) {
    if constexpr (R::kTraits.needs_tree) {
      state = fold_tile(tile);
      const int carries = tile & ~(tile + 1);
      // After the last tile, no sibling is left to wait for.
      const int joins = tile + 1 == num_tiles ? tile : carries;
      TREEFOLD_UNROLLED
      for (int level = 0; level < kLevels; ++level) {
        if ((joins >> level & 1) != 0) state = R::Reduce(waiting[level], state);
        // A level under the carry is empty now, so writing it does no harm.
        waiting[level] = (carries + 1) >> level != 0 ? state : waiting[level];
      }
    } else {
      state = R::Reduce(state, fold_tile(tile));
    }
  }
  return state;
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_THREAD_H_
