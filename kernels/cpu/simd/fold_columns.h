// Folds a kColumns block. Each row has a lane to itself, so the tree needs no
// shuffle: a sweep across the block folds a few lines onto a stack of states.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_FOLD_COLUMNS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_FOLD_COLUMNS_H_

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/cpu/counter.h"
#include "kernels/cpu/routines.h"
#include "kernels/cpu/simd/leaves.h"
#include "kernels/cpu/simd/narrow_columns.h"
#include "kernels/cpu/simd/totals.h"
#include "kernels/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// Folds kLines lines from `line`, joins them to the `carries` arrays of states
// that begin at `totals`, and leaves the outcome in the first of those.
template <class R, class T, int kLines>
void Sweep(const Block& block, int64_t line, const R* reducers,
           TotalOf<R>* totals, int carries) {
  using Index = IndexOf<VectorOf<T>>;
  const int64_t vectors = VectorsFor<T>(block.rows);
  const Index first(WithinPage(block.first) + line);
  ForEachVector<kWidth<T>>(block.rows, [&](int64_t offset, auto count) {
    const R& reducer = *reducers++;
    const auto leaves = ArrayOf<kLines>([&](int i) {
      return Leaf<R, T>{line + i, offset, reducer, first + Index(i)};
    });
    auto state =
        FoldArray(VerticalJoiner<R>(), ReadLeaves(block, leaves, count));
    for (int level = carries - 1; level >= 0; --level) {
      state = R::Reduce(totals[level * vectors].state, state);
    }
    *totals++ = TotalOf<R>::Of(state, block);
  });
}

template <class R, class T>
TREEFOLD_ROUTINE void FoldWideColumns(const Block block, const R* reducers,
                                      TotalOf<R>* totals) {
  // Each sweep reads and writes the stack, which only a cheap pass notices.
  constexpr int kMostLines = kIsCostly<R> ? kBundle : kSweepLines;
  const int64_t vectors = VectorsFor<T>(block.rows);
  if (block.length == 0) {
    std::fill_n(totals, vectors, TotalOf<R>::Of(R::Identity(), block));
  }
  int depth = 0;
  int64_t line = 0;
  Unrolled<std::bit_width(unsigned{kMostLines})>([&](auto halvings) {
    constexpr int kLines = kMostLines >> halvings;
    if (kLines > block.ahead.sweep_lines) return;
    for (; line + kLines <= block.length; line += kLines) {
      const int carries =
          CarriesAt(line / kLines, depth, line + kLines == block.length);
      depth -= carries;
      Sweep<R, T, kLines>(block, line, reducers, totals + depth * vectors,
                          carries);
      ++depth;
    }
  });
}

template <class R, class T>
void FoldColumns(const Block& block, const R* reducers, TotalOf<R>* totals) {
  if constexpr (kWidth<T> > 1) {
    if (IsOneStream<T>(block)) {
      return FoldNarrowColumns<R, T>(block, reducers, totals);
    }
  }
  FoldWideColumns<R, T>(block, reducers, totals);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_FOLD_COLUMNS_H_
