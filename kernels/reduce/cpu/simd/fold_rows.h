// Folds a kRows block. Each row comes down to one vector or less, and then a
// vector's worth of rows share the last levels, which leaves a lane for each.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_ROWS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_ROWS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/fold_runs.h"
#include "kernels/reduce/cpu/simd/leaves.h"
#include "kernels/reduce/cpu/simd/side_by_side.h"
#include "kernels/reduce/cpu/simd/stream.h"
#include "kernels/reduce/cpu/simd/totals.h"
#include "kernels/reduce/cpu/simd/tree.h"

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
  auto read = [&](auto leaves, int64_t first, auto count) {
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

template <class R, class T>
TREEFOLD_ROUTINE void FoldLongRows(const Block block, const R* reducers,
                                   TotalOf<R>* totals) {
  FoldEachRow<R, T, 1>(block, totals, [&](int64_t row) {
    R reducer = BroadcastRow<VectorOf<T>>(reducers, row);
    if constexpr (kIsLean<R>) {  // Even idle prefetches would show.
      if (!block.ahead.is_worthwhile) {
        return FoldLongRow<false, T>(block, reducer, row);
      }
    }
    return FoldLongRow<true, T>(block, reducer, row);
  });
}

template <class R, class T>
TREEFOLD_ROUTINE void FoldShortRows(const Block block, const R* reducers,
                                    TotalOf<R>* totals) {
  using Rows = SideBySide<R, T, kGroup>;
  constexpr int64_t kPiece = Rows::kLongestPiece;
  Rows rows;
  if (block.rows < kWidth<T>) rows.ClearIdleRows(block.length);
  for (int64_t first = 0; first < block.rows; first += kWidth<T>) {
    for (int64_t done = 0; done < block.length; done += kPiece) {
      const int64_t left = block.length - done;
      *totals = {rows.Push(block, first, {done, std::min(left, kPiece)},
                           reducers, done, left <= kPiece)};
    }
    ++totals;
  }
}

template <class R, class T>
void FoldRows(const Block& block, const R* reducers, TotalOf<R>* totals) {
  if constexpr (kWalksRuns<R>) {
    if (block.runs.length != 0) return FoldRuns<R, T>(block, reducers, totals);
  }
  // Alone, a row of under two groups would be mostly its ragged end.
  const int groups = block.rows >= kMaxLanes / 2 && !kIsCostly<R> ? 2 : 1;
  const bool is_short = block.length <= groups * kGroup * kRowLeafLength<R, T>;
  (is_short ? FoldShortRows<R, T> : FoldLongRows<R, T>)(block, reducers,
                                                        totals);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_ROWS_H_
