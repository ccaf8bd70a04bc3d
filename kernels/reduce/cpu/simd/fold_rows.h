// Folds a kRows panel. Each row comes down to one vector or less, and then a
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

// Fills `totals` for every row. fold_rows(row) folds the kRows rows from `row`
// into one vector.
template <class R, class T, int kRows>
void FoldEachRow(const Panel& panel, TotalOf<R>* totals, auto fold_rows) {
  std::array<typename R::State, kWidth<T> / kRows> parts;
  if (panel.rows < kWidth<T>) parts.fill(R::Identity());
  for (int64_t row = 0; row < panel.rows;) {
    for (size_t i = 0; i < parts.size() && row < panel.rows;
         ++i, row += kRows) {
      parts[i] = fold_rows(row);
    }
    *totals++ = {FoldArray<kRows>(LaneJoiner<R, VectorOf<T>>(), parts)};
  }
}

// One row of the panel, as a vector of subtrees.
template <bool kPrefetches, class T, class R>
typename R::State FoldLongRow(const Panel& panel, const R& reducer,
                              int64_t row) {
  constexpr int kStep = kRowLeafLength<R, T>;
  auto read = [&](auto leaves, int64_t first, auto count) {
    return ReadRowLeaves(
        panel, ArrayOf<leaves>([&](int i) {
          return RowLeaf<T>(
              panel, reducer, row, (first + i) * kStep,
              kPrefetches && i * kStep * sizeof(T) % kVectorBytes == 0);
        }),
        count);
  };
  using Joiner = std::conditional_t<kIsUnordered<R>, VerticalJoiner<R>,
                                    LaneJoiner<R, VectorOf<T>>>;
  return FoldStream<R>(Joiner(), read, {panel.length, kStep, kStep});
}

template <class R, class T>
TREEFOLD_ROUTINE void FoldLongRows(const Panel panel, const R* reducers,
                                   TotalOf<R>* totals) {
  FoldEachRow<R, T, 1>(panel, totals, [&](int64_t row) {
    R reducer = BroadcastRow<VectorOf<T>>(reducers, row);
    if constexpr (kIsLean<R>) {  // Even needless prefetches would slow it.
      if (!panel.ahead.is_worthwhile) {
        return FoldLongRow<false, T>(panel, reducer, row);
      }
    }
    return FoldLongRow<true, T>(panel, reducer, row);
  });
}

template <class R, class T>
TREEFOLD_ROUTINE void FoldShortRows(const Panel panel, const R* reducers,
                                    TotalOf<R>* totals) {
  using Rows = SideBySide<R, T, kGroup>;
  constexpr int64_t kLength = Rows::kGroupLength;
  Rows rows;
  if (panel.rows < kWidth<T>) rows.ClearIdleRows(panel.length);
  for (int64_t first = 0; first < panel.rows; first += kWidth<T>) {
    for (int64_t done = 0; done < panel.length; done += kLength) {
      const int64_t left = panel.length - done;
      *totals = {rows.Push(panel, first, {done, std::min(left, kLength)},
                           reducers, done, left <= kLength)};
    }
    ++totals;
  }
}

template <class R, class T>
void FoldRows(const Panel& panel, const R* reducers, TotalOf<R>* totals) {
  if constexpr (kWalksRuns<R>) {
    if (panel.runs.length != 0) return FoldRuns<R, T>(panel, reducers, totals);
  }
  // Folded alone, a row of under two groups would spend most of its time on the
  // partial group at its end.
  const int groups = panel.rows >= kMaxLanes / 2 && !kIsCostly<R> ? 2 : 1;
  const bool is_short = panel.length <= groups * kGroup * kRowLeafLength<R, T>;
  (is_short ? FoldShortRows<R, T> : FoldLongRows<R, T>)(panel, reducers,
                                                        totals);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_ROWS_H_
