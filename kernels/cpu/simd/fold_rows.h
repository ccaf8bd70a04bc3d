// Folds a kRows block. Each row comes down to one vector or less, and then a
// vector's worth of rows share the last levels, which leaves a lane for each.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_FOLD_ROWS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_FOLD_ROWS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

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

// One row of the block, as a vector of subtrees.
template <bool kPrefetches, class T, class R>
typename R::State FoldLongRow(const Block& block, const R& reducer,
                              int64_t row) {
  constexpr int kStep = kRowLeafLength<R, T>;
  const auto read = [&](auto leaves, int64_t first, auto count) {
    return ReadRowLeaves(
        block, ArrayOf<leaves>([&](int i) {
          return RowLeaf<T>(
              block, reducer, row, (first + i) * kStep,
              kPrefetches && i * kStep * sizeof(T) % kVectorBytes == 0);
        }),
        count);
  };
  using Joiner = std::conditional_t<kIsUnordered<R>, VerticalJoiner<R>,
                                    LaneJoiner<R, VectorOf<T>>>;
  return FoldStream<R>(Joiner(), read, {block.length, kStep, kStep});
}

// Whether R's pass would notice even the instructions of an idle prefetch.
template <class R, class T>
inline constexpr bool kNoticesPrefetches =
    R::kTraits.cost == 1 && !HasPrior<R> && !kIsInteger<T>;

template <class R, class T>
TREEFOLD_ROUTINE void FoldLongRows(const Block block, const R* reducers,
                                   TotalOf<R>* totals) {
  FoldEachRow<R, T, 1>(block, totals, [&](int64_t row) {
    const R reducer = BroadcastRow<VectorOf<T>>(reducers, row);
    if constexpr (kNoticesPrefetches<R, T>) {
      if (!block.ahead.is_worthwhile)
        return FoldLongRow<false, T>(block, reducer, row);
    }
    return FoldLongRow<true, T>(block, reducer, row);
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
