// Folds a kColumns block for a reducer that only picks, or that has a Screen.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_PICK_COLUMNS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_PICK_COLUMNS_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/fold_columns.h"
#include "kernels/reduce/cpu/simd/narrow_columns.h"
#include "kernels/reduce/cpu/simd/shortlist.h"
#include "kernels/reduce/cpu/simd/totals.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// Narrow lines are shortlisted a vector's worth at a time, as one wide line.
// That leaves the lines of a short stream, and those that were left over.
template <class R, class T>
TREEFOLD_ROUTINE void PickFromNarrowColumns(const Block& block,
                                            const R* reducers,
                                            TotalOf<R>* totals) {
  using List = ShortlistOf<T>;
  using U = typename List::Element;
  constexpr int kListed = List::kSize * kLanes<U>;
  const int64_t wide_lines = block.length / kLanes<U>;
  if (!R::kTraits.stays_packed || wide_lines < kSweepLines) {
    return FoldNarrowColumns<R, T>(block, reducers, totals);
  }

  alignas(kVectorBytes) std::array<U, (kListed + kLanes<U>)*kWidth<T>> list;

  const int64_t wide = block.rows * kLanes<U>;
  ShortlistColumns<List>({block.input.data, wide}, wide, wide_lines,
                         block.ahead, LinesAt(list.data(), wide));
  const U* last_lines = Line<U>(block.input, block.length - kLanes<U>);
  for (int64_t i = 0; i < wide; i += kLanes<U>) {
    StoreLanes(LoadLanes(Tag<U>(), last_lines + i, Whole()), Tag<U>(),
               &list[kListed * block.rows + i], Whole());
  }
  FoldNarrowColumns<R, T>({.rows = block.rows,
                           .length = kListed + kLanes<U>,
                           .input = LinesAt(list.data(), block.rows)},
                          reducers, totals);
}

template <class R, class T>
void PickFromColumns(const Block& block, const R* reducers,
                     TotalOf<R>* totals) {
  using List = ShortlistOf<T>;
  using U = typename List::Element;
  if constexpr (kWidth<T> > 1) {
    if (IsOneStream<T>(block)) {
      return PickFromNarrowColumns<R, T>(block, reducers, totals);
    }
  }
  if (block.length < kSweepLines) {
    return FoldWideColumns<R, T>(block, reducers, totals);
  }
  const Lines list =
      LinesAt(totals + VectorsFor<T>(block.rows),
              (block.rows + kLanes<U> - 1) / kLanes<U> * kLanes<U>);
  ShortlistColumns<List>(block.input, block.rows, block.length, block.ahead,
                         list);
  FoldWideColumns<R, T>(
      {.rows = block.rows, .length = List::kSize, .input = list}, reducers,
      totals);
}

// A few tall columns are screened in pieces, and only the pieces that hold some
// column's value are read again, for its position.
inline constexpr int64_t kMinPieceLines = 256;
using PieceSet = uint32_t;

template <class R, class Screen, class T>
TREEFOLD_ROUTINE Indexed<VectorOf<T>> SearchNarrowColumns(const Block& block,
                                                          const R* reducers) {
  using V = VectorOf<T>;
  using Index = IndexOf<V>;
  const int64_t pieces = std::min<int64_t>(
      block.length / kMinPieceLines, std::numeric_limits<PieceSet>::digits);
  auto piece = [&](int64_t i) {
    const int64_t first = block.length * i / pieces;
    const int64_t end = block.length * (i + 1) / pieces;
    return Block{.rows = block.rows,
                 .first = block.first + first,
                 .length = end - first,
                 .input = LinesFrom<T>(block.input, first),
                 .ahead = block.ahead};
  };

  Indexed<V> best = R::Identity();  // Its indices number the pieces.
  for (int i = 0; i < pieces; ++i) {
    const Screen screen;
    TotalOf<Screen> values;
    PickFromNarrowColumns<Screen, T>(piece(i), &screen, &values);
    best = R::Reduce(best, {values.state, Index(i)});
  }
  auto winners =
      std::bit_cast<std::array<typename Index::Scalar, kWidth<T>>>(best.index);
  PieceSet wanted = 0;
  for (int64_t row = 0; row < block.rows; ++row) {
    wanted |= PieceSet{1} << winners[row];
  }

  Indexed<V> found = Shifted(R::Identity(), Index(WithinPage(block.first)));
  for (; wanted != 0; wanted &= wanted - 1) {
    TotalOf<R> part;
    FoldNarrowColumns<R, T>(piece(std::countr_zero(wanted)), reducers, &part);
    found = R::Reduce(found, part.state);
  }
  // The value may be a zero whose sign comes from a piece that did not win.
  return {best.value, found.index};
}

// From this line on, most sweeps better no lane of a vector.
template <class T>
inline constexpr int64_t kSettledLines = 2 * kSweepLines * kWidth<T>;

// Screens the lines from `line` on, and takes positions only where a value
// wins. They are whole sweeps.
template <class R, class Screen, class T>
TREEFOLD_ROUTINE void SearchLaterLines(const Block block, int64_t line,
                                       const R* reducers, TotalOf<R>* totals) {
  for (; line < block.length; line += kSweepLines) {
    TotalOf<R>* total = totals;
    const int64_t width = ReadableWidth<R, T>(block, line + kSweepLines);
    ForEachVector<kWidth<T>>(width, [&](int64_t offset, auto count) {
      auto& best = total++->state;
      auto value =
          FoldLines<kSweepLines, T>(block, line, offset, Screen(), count);
      if (AnyLane(!R::Screen::Holds(best.value, value))) {
        best = R::Reduce(best, FoldLines<kSweepLines, T>(block, line, offset,
                                                         *reducers, count));
      } else {  // A zero may still change its sign.
        best.value = Screen::Reduce(best.value, value);
      }
    });
  }
}

template <class R, class Screen, class T>
void SearchColumns(const Block& block, const R* reducers, TotalOf<R>* totals) {
  if constexpr (kWidth<T> > 1) {
    if (IsOneStream<T>(block) &&
        block.length >= 2 * block.rows * kMinPieceLines) {
      *totals = TotalOf<R>::Of(
          SearchNarrowColumns<R, Screen, T>(block, reducers), block);
      return;
    }
  }
  Block head = block;
  if (block.length > kSettledLines<T> && !IsOneStream<T>(block)) {
    head.length = kSettledLines<T> + block.length % kSweepLines;
  }
  FoldColumns<R, T>(head, reducers, totals);
  SearchLaterLines<R, Screen, T>(block, head.length, reducers, totals);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_PICK_COLUMNS_H_
