// Folds a kColumns block for a reducer that only picks, or that has a Screen.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_PICK_COLUMNS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_PICK_COLUMNS_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/simd/fold_columns.h"
#include "kernels/cpu/simd/narrow_columns.h"
#include "kernels/cpu/simd/shortlist.h"
#include "kernels/cpu/simd/totals.h"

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
  FoldNarrowColumns<R, T>(
      {block.rows, 0, kListed + kLanes<U>, LinesAt(list.data(), block.rows)},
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
  FoldWideColumns<R, T>({block.rows, 0, List::kSize, list}, reducers, totals);
}

// A few tall columns are screened in pieces, and only the pieces that hold some
// column's value are read again, for its position.
inline constexpr int64_t kMinPieceLines = 256;

template <class R, class Screen, class T>
TREEFOLD_ROUTINE Indexed<VectorOf<T>> SearchNarrowColumns(const Block& block,
                                                          const R* reducers) {
  using V = VectorOf<T>;
  using Index = IndexOf<V>;
  const int64_t pieces = std::min<int64_t>(block.length / kMinPieceLines, 32);
  auto piece = [&](int64_t i) {
    const int64_t first = block.length * i / pieces;
    const int64_t end = block.length * (i + 1) / pieces;
    return Block{block.rows,  block.first + first,
                 end - first, LinesFrom<T>(block.input, first),
                 {},          {},
                 block.ahead};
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
  uint32_t wanted = 0;
  for (int64_t row = 0; row < block.rows; ++row) {
    wanted |= uint32_t{1} << winners[row];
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
  FoldColumns<R, T>(block, reducers, totals);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_PICK_COLUMNS_H_
