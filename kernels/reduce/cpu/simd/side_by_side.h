// Folds a vector's worth of short rows together. Leaves at the same offset of
// different rows are joined, so that every level of the tree uses all lanes,
// whatever the length.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_SIDE_BY_SIDE_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_SIDE_BY_SIDE_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/leaves.h"
#include "kernels/reduce/cpu/simd/stream.h"
#include "kernels/reduce/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// The rows arrive in order, a group of up to kGroup leaves at a time.
template <class R, class T, int kMaxDepth>
class SideBySide {
 public:
  static constexpr int kStep = kRowLeafLength<R, T>;
  static constexpr int kGroupLength = kGroup * kStep;

  // Call this first if there will be fewer than kWidth rows.
  void ClearIdleRows(int64_t length) {
    for (int i = 0; i < kGroup && i * kStep < length; ++i) {
      quads_[i].fill(R::Identity());
    }
  }

  // Adds a group to the panel's rows from `first`, which have had `done`
  // elements each. Only the last group may end in a partial leaf, and for that
  // one this returns the totals, with a lane for each row.
  typename R::State Push(const Panel& panel, int64_t first, Range group,
                         const R* reducers, uint64_t done, bool is_last) {
    const LaneJoiner<R, V> joiner;
    for (int quad = 0; quad < kQuads && first < panel.rows;
         ++quad, first += kQuad) {
      auto rows = ArrayOf<kQuad>(
          [&](int i) { return std::min(first + i, panel.rows - 1); });
      auto row_reducers = ArrayOf<kQuad>(
          [&](int i) { return BroadcastRow<V>(reducers, rows[i]); });
      auto* column = quads_.data();
      ForEachVector<kStep>(group.length, [&](int64_t offset, auto count) {
        auto leaves = ArrayOf<kQuad>([&](int i) {
          return RowLeaf<T>(panel, row_reducers[i], rows[i],
                            group.first + offset);
        });
        (*column++)[quad] =
            FoldArray(joiner, ReadRowLeaves(panel, leaves, count));
      });
    }

    // Now with a lane for each row.
    const int last = static_cast<int>((group.length - 1) / kStep);
    for (int leaf = 0;; ++leaf) {
      auto state = stack_.Push(done / kStep + leaf,
                               FoldArray<kQuad>(joiner, quads_[leaf]),
                               is_last && leaf == last);
      if (leaf == last) return state;
    }
  }

 private:
  using V = VectorOf<T>;
  static constexpr int kQuad = kLanesPerQuad<V>;
  static constexpr int kQuads = kWidth<T> / kQuad;

  std::array<std::array<typename R::State, kQuads>, kGroup> quads_;
  SubtreeStack<R, kMaxDepth> stack_;
};

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_SIDE_BY_SIDE_H_
