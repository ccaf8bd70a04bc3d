// Folds a kColumns panel. Each row has a lane to itself, so the tree needs no
// shuffle: a sweep across the panel folds a few lines onto a stack of states.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_COLUMNS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_COLUMNS_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/math/counter.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/leaves.h"
#include "kernels/reduce/cpu/simd/narrow_columns.h"
#include "kernels/reduce/cpu/simd/totals.h"
#include "kernels/reduce/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// The last, partial vector of the lines is folded in a rolled loop, this many
// lines at a time. Unrolling it would double the code.
inline constexpr int kRaggedLines = 2;

// How many elements to read of each line before `end`. In a dense panel the
// last vector may overrun into the next line, which is cheaper than a masked
// load.
template <class R, class T>
int64_t ReadableWidth(const Panel& panel, int64_t end) {
  const bool runs_on = R::kTraits.reads.coefficients == 0 &&
                       panel.terms.data == nullptr && IsDense(panel) &&
                       (panel.length - end) * panel.rows >= kWidth<T>;
  return runs_on ? VectorsFor<T>(panel.rows) * kWidth<T> : panel.rows;
}

// The tree over one vector of each of kLines lines.
template <int kLines, class T, class R>
typename R::State FoldLines(const Panel& panel, int64_t line, int64_t offset,
                            const R& reducer, auto count) {
  using Index = IndexOf<VectorOf<T>>;
  const Index first(WithinPage(panel.first) + line);
  auto fold = [&]<int kCount>(Constant<kCount>, int from) {
    auto leaves = ArrayOf<kCount>([&](int i) {
      return Leaf<R, T>{line + from + i, offset, reducer,
                        first + Index(from + i)};
    });
    return FoldArray(VerticalJoiner<R>(), ReadLeaves(panel, leaves, count));
  };
  if constexpr (kIsWhole<decltype(count)> || kLines <= kRaggedLines) {
    return fold(Constant<kLines>(), 0);
  } else {
    std::array<typename R::State, kLines / kRaggedLines> parts;
#pragma GCC unroll 1
    for (size_t i = 0; i < parts.size(); ++i) {
      parts[i] = fold(Constant<kRaggedLines>(), i * kRaggedLines);
    }
    return FoldArray(VerticalJoiner<R>(), parts);
  }
}

// Folds kLines lines from `line`, joins them to the `carries` arrays of states
// that begin at `totals`, and leaves the outcome in the first of those.
template <class R, class T, int kLines>
void Sweep(const Panel& panel, int64_t line, const R* reducers,
           TotalOf<R>* totals, int carries) {
  const int64_t vectors = VectorsFor<T>(panel.rows);
  const int64_t width = ReadableWidth<R, T>(panel, line + kLines);
  ForEachVector<kWidth<T>>(width, [&](int64_t offset, auto count) {
    auto state = FoldLines<kLines, T>(panel, line, offset, *reducers++, count);
    for (int level = carries - 1; level >= 0; --level) {
      state = R::Reduce(totals[level * vectors].state, state);
    }
    *totals++ = TotalOf<R>::Of(state, panel);
  });
}

template <class R, class T>
TREEFOLD_ROUTINE void FoldWideColumns(const Panel panel, const R* reducers,
                                      TotalOf<R>* totals) {
  // Each sweep reads and writes the stack of states, which slows only a lean
  // pass. An only_extremes pass sees few lines here, as longer panels are
  // shortlisted first.
  constexpr int kMostLines = kIsLean<R>                 ? kSweepLines
                             : kIsCostly<R>             ? kBundle
                             : R::kTraits.only_extremes ? 4
                                                        : kSweepLines / 2;
  const int64_t vectors = VectorsFor<T>(panel.rows);
  if (panel.length == 0) {
    std::fill_n(totals, vectors, TotalOf<R>::Of(R::Identity(), panel));
  }
  int depth = 0;
  int64_t line = 0;
  Unrolled<std::bit_width(unsigned{kMostLines})>([&](auto halvings) {
    constexpr int kLines = kMostLines >> halvings;
    if (kLines > panel.ahead.sweep_lines) return;
    for (; line + kLines <= panel.length; line += kLines) {
      // If the grouping does not matter, the stack is one running total.
      const int carries =
          CarriesAt(line / kLines, depth,
                    !R::kTraits.needs_tree || line + kLines == panel.length);
      depth -= carries;
      Sweep<R, T, kLines>(panel, line, reducers, totals + depth * vectors,
                          carries);
      ++depth;
    }
  });
}

template <class R, class T>
void FoldColumns(const Panel& panel, const R* reducers, TotalOf<R>* totals) {
  if constexpr (kWidth<T> > 1 && R::kTraits.reads.coefficients == 0) {
    if (IsOneStream<T>(panel)) {
      return FoldNarrowColumns<R, T>(panel, reducers, totals);
    }
  }
  FoldWideColumns<R, T>(panel, reducers, totals);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_COLUMNS_H_
