// Folds a kRows block. Each row comes down to one vector or less, and then a
// vector's worth of rows share the last levels, which leaves a lane for each.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_FOLD_ROWS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_FOLD_ROWS_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/simd/fold_runs.h"
#include "kernels/cpu/simd/leaves.h"
#include "kernels/cpu/simd/stream.h"
#include "kernels/cpu/simd/totals.h"
#include "kernels/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// fold_rows(row) joins the vectors of subtrees of kRows rows from `row`.
template <class R, class T, int kRows>
void FoldEachRow(const Block& block, TotalOf<R>* totals, auto fold_rows) {
  std::array<typename R::State, kWidth<T> / kRows> parts;
  if (block.rows < kWidth<T>) parts.fill(R::Identity());
  for (int64_t row = 0; row < block.rows;) {
    for (size_t i = 0; i < parts.size() && row < block.rows;
         ++i, row += kRows) {
      parts[i] = fold_rows(row);
    }
    *totals++ = {FoldArray<kRows>(LaneJoiner<R, VectorOf<T>>(), parts)};
  }
}

template <class R, class T>
TREEFOLD_ROUTINE void FoldLongRows(const Block block, const R* reducers,
                                   TotalOf<R>* totals) {
  constexpr int kStep = kRowLeafLength<R, T>;
  FoldEachRow<R, T, 1>(block, totals, [&](int64_t row) {
    const R reducer = BroadcastRow<VectorOf<T>>(reducers, row);
    const auto fold = [&](auto prefetches) {
      const auto read = [&](auto leaves, int64_t first, auto count) {
        return ReadRowLeaves(
            block, ArrayOf<leaves>([&](int i) {
              return RowLeaf<T>(
                  block, reducer, row, (first + i) * kStep,
                  prefetches && i * kStep * sizeof(T) % kVectorBytes == 0);
            }),
            count);
      };
      return FoldStream<R>(LaneJoiner<R, VectorOf<T>>(), read,
                           {block.length, kStep, kStep});
    };
    // A cheap pass would notice even the instructions of an idle prefetch.
    if constexpr (!kIsCostly<R>) {
      if (!block.ahead.is_worthwhile) return fold(std::false_type());
    }
    return fold(std::true_type());
  });
}

// For rows of at most kGroup leaves. Leaves at the same offset of different
// rows are joined, so that no level runs part empty, whatever the length.
template <class R, class T>
TREEFOLD_ROUTINE void FoldShortRows(const Block block, const R* reducers,
                                    TotalOf<R>* totals) {
  using V = VectorOf<T>;
  constexpr int kStep = kRowLeafLength<R, T>;
  constexpr int kQuad = kLanesPerQuad<V>;
  constexpr int kQuads = kWidth<T> / kQuad;
  const LaneJoiner<R, V> joiner;
  const int num_leaves = static_cast<int>((block.length + kStep - 1) / kStep);

  std::array<std::array<typename R::State, kQuads>, kGroup> quads;
  if (block.rows < kWidth<T>) {
    for (int i = 0; i < num_leaves; ++i) quads[i].fill(R::Identity());
  }
  for (int64_t first = 0; first < block.rows;) {
    for (int quad = 0; quad < kQuads && first < block.rows;
         ++quad, first += kQuad) {
      const auto rows = ArrayOf<kQuad>(
          [&](int i) { return std::min(first + i, block.rows - 1); });
      const auto row_reducers = ArrayOf<kQuad>(
          [&](int i) { return BroadcastRow<V>(reducers, rows[i]); });
      auto* column = quads.data();
      ForEachVector<kStep>(block.length, [&](int64_t offset, auto count) {
        const auto leaves = ArrayOf<kQuad>([&](int i) {
          return RowLeaf<T>(block, row_reducers[i], rows[i], offset);
        });
        (*column++)[quad] =
            FoldArray(joiner, ReadRowLeaves(block, leaves, count));
      });
    }

    // Now with a lane for each row.
    SubtreeStack<R, kGroup> stack;
    for (int leaf = 0; leaf < num_leaves; ++leaf) {
      stack.Push(FoldArray<kQuad>(joiner, quads[leaf]), leaf + 1 == num_leaves);
    }
    *totals++ = {stack.total()};
  }
}

template <class R, class T>
void FoldRows(const Block& block, const R* reducers, TotalOf<R>* totals) {
  if constexpr (kWalksRuns<R>) {
    if (block.runs.length != 0) return FoldRuns<R, T>(block, reducers, totals);
  }
  const bool is_short = block.length <= kGroup * kRowLeafLength<R, T>;
  (is_short ? FoldShortRows<R, T> : FoldLongRows<R, T>)(block, reducers,
                                                        totals);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_FOLD_ROWS_H_
