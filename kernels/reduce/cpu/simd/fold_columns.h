// Folds a kColumns block. Each row has a lane to itself, so the tree needs no
// shuffle: a sweep across the block folds a few lines onto a stack of states.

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

// A line's last, partial vector takes a loop over this many lines at a time.
// Unrolled, it would be half of all the code.
inline constexpr int kRaggedLines = 2;

// The elements to read of each line before `end`. A dense block's last vector
// runs on into the next line, which costs less than stopping short.
template <class R, class T>
int64_t ReadableWidth(const Block& block, int64_t end) {
  const bool runs_on = R::kTraits.reads.coefficients == 0 &&
                       block.terms.data == nullptr && IsDense(block) &&
                       (block.length - end) * block.rows >= kWidth<T>;
  return runs_on ? VectorsFor<T>(block.rows) * kWidth<T> : block.rows;
}

// The tree over one vector of each of kLines lines.
template <int kLines, class T, class R>
typename R::State FoldLines(const Block& block, int64_t line, int64_t offset,
                            const R& reducer, auto count) {
  using Index = IndexOf<VectorOf<T>>;
  const Index first(WithinPage(block.first) + line);
  auto fold = [&]<int kCount>(Constant<kCount>, int from) {
    auto leaves = ArrayOf<kCount>([&](int i) {
      return Leaf<R, T>{line + from + i, offset, reducer,
                        first + Index(from + i)};
    });
    return FoldArray(VerticalJoiner<R>(), ReadLeaves(block, leaves, count));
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
void Sweep(const Block& block, int64_t line, const R* reducers,
           TotalOf<R>* totals, int carries) {
  const int64_t vectors = VectorsFor<T>(block.rows);
  const int64_t width = ReadableWidth<R, T>(block, line + kLines);
  ForEachVector<kWidth<T>>(width, [&](int64_t offset, auto count) {
    auto state = FoldLines<kLines, T>(block, line, offset, *reducers++, count);
    for (int level = carries - 1; level >= 0; --level) {
      state = R::Reduce(totals[level * vectors].state, state);
    }
    *totals++ = TotalOf<R>::Of(state, block);
  });
}

template <class R, class T>
TREEFOLD_ROUTINE void FoldWideColumns(const Block block, const R* reducers,
                                      TotalOf<R>* totals) {
  // Each sweep reads and writes the stack, which only a lean pass notices. One
  // that stays packed sees only a few lines here.
  constexpr int kMostLines = kIsLean<R>                ? kSweepLines
                             : kIsCostly<R>            ? kBundle
                             : R::kTraits.stays_packed ? 4
                                                       : kSweepLines / 2;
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
      // With no tree to keep to, the stack is one running total.
      const int carries =
          CarriesAt(line / kLines, depth,
                    !R::kTraits.needs_tree || line + kLines == block.length);
      depth -= carries;
      Sweep<R, T, kLines>(block, line, reducers, totals + depth * vectors,
                          carries);
      ++depth;
    }
  });
}

template <class R, class T>
void FoldColumns(const Block& block, const R* reducers, TotalOf<R>* totals) {
  if constexpr (kWidth<T> > 1 && R::kTraits.reads.coefficients == 0) {
    if (IsOneStream<T>(block)) {
      return FoldNarrowColumns<R, T>(block, reducers, totals);
    }
  }
  FoldWideColumns<R, T>(block, reducers, totals);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_COLUMNS_H_
