// Folds a kColumns panel for a reducer that only picks, or that has a Screen.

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

// Shortlists narrow lines by treating each vector's worth of them as one wide
// line. The shortlist, with the last few lines, is then folded as a short
// stream.
template <class R, class T>
TREEFOLD_ROUTINE void PickFromNarrowColumns(const Panel& panel,
                                            const R* reducers,
                                            TotalOf<R>* totals) {
  using List = ShortlistOf<T>;
  using U = typename List::Element;
  constexpr int kListed = List::kSize * kLanes<U>;
  const int64_t wide_lines = panel.length / kLanes<U>;
  if (!R::kTraits.only_extremes || wide_lines < kSweepLines) {
    return FoldNarrowColumns<R, T>(panel, reducers, totals);
  }

  alignas(kVectorBytes) std::array<U, (kListed + kLanes<U>)*kWidth<T>> list;

  const int64_t wide = panel.rows * kLanes<U>;
  ShortlistColumns<List>({panel.input.data, wide}, wide, wide_lines,
                         panel.ahead, LinesAt(list.data(), wide));
  const U* last_lines = Line<U>(panel.input, panel.length - kLanes<U>);
  for (int64_t i = 0; i < wide; i += kLanes<U>) {
    StoreLanes(LoadLanes(Tag<U>(), last_lines + i, Whole()), Tag<U>(),
               &list[kListed * panel.rows + i], Whole());
  }
  FoldNarrowColumns<R, T>({.rows = panel.rows,
                           .length = kListed + kLanes<U>,
                           .input = LinesAt(list.data(), panel.rows)},
                          reducers, totals);
}

template <class R, class T>
void PickFromColumns(const Panel& panel, const R* reducers,
                     TotalOf<R>* totals) {
  using List = ShortlistOf<T>;
  using U = typename List::Element;
  if constexpr (kWidth<T> > 1) {
    if (IsOneStream<T>(panel)) {
      return PickFromNarrowColumns<R, T>(panel, reducers, totals);
    }
  }
  if (panel.length < kSweepLines) {
    return FoldWideColumns<R, T>(panel, reducers, totals);
  }
  const Lines list =
      LinesAt(totals + VectorsFor<T>(panel.rows),
              (panel.rows + kLanes<U> - 1) / kLanes<U> * kLanes<U>);
  ShortlistColumns<List>(panel.input, panel.rows, panel.length, panel.ahead,
                         list);
  FoldWideColumns<R, T>(
      {.rows = panel.rows, .length = List::kSize, .input = list}, reducers,
      totals);
}

// A few tall columns are screened in windows, and only the windows that hold
// some column's value are read again, for its position.
inline constexpr int64_t kMinWindowLines = 256;
using WindowSet = uint32_t;

template <class R, class Screen, class T>
TREEFOLD_ROUTINE Indexed<VectorOf<T>> SearchNarrowColumns(const Panel& panel,
                                                          const R* reducers) {
  using V = VectorOf<T>;
  using Index = IndexOf<V>;
  const int64_t windows = std::min<int64_t>(
      panel.length / kMinWindowLines, std::numeric_limits<WindowSet>::digits);
  auto window = [&](int64_t i) {
    const int64_t first = panel.length * i / windows;
    const int64_t end = panel.length * (i + 1) / windows;
    return Panel{.rows = panel.rows,
                 .first = panel.first + first,
                 .length = end - first,
                 .input = LinesFrom<T>(panel.input, first),
                 .ahead = panel.ahead};
  };

  Indexed<V> best = R::Identity();  // Its indices number the windows.
  for (int i = 0; i < windows; ++i) {
    const Screen screen;
    TotalOf<Screen> values;
    PickFromNarrowColumns<Screen, T>(window(i), &screen, &values);
    best = R::Reduce(best, {values.state, Index(i)});
  }
  auto winners =
      std::bit_cast<std::array<typename Index::Scalar, kWidth<T>>>(best.index);
  WindowSet wanted = 0;
  for (int64_t row = 0; row < panel.rows; ++row) {
    wanted |= WindowSet{1} << winners[row];
  }

  Indexed<V> found = Shifted(R::Identity(), Index(WithinPage(panel.first)));
  for (; wanted != 0; wanted &= wanted - 1) {
    TotalOf<R> part;
    FoldNarrowColumns<R, T>(window(std::countr_zero(wanted)), reducers, &part);
    found = R::Reduce(found, part.state);
  }
  // The value may be a zero whose sign comes from a window that did not win.
  return {best.value, found.index};
}

// From this line on, most sweeps improve on no lane's best value.
template <class T>
inline constexpr int64_t kSettledLines = 2 * kSweepLines * kWidth<T>;

// Screens the lines from `line` on, which must be whole sweeps, and computes
// positions only where a value improves.
template <class R, class Screen, class T>
TREEFOLD_ROUTINE void SearchLaterLines(const Panel panel, int64_t line,
                                       const R* reducers, TotalOf<R>* totals) {
  for (; line < panel.length; line += kSweepLines) {
    TotalOf<R>* total = totals;
    const int64_t width = ReadableWidth<R, T>(panel, line + kSweepLines);
    ForEachVector<kWidth<T>>(width, [&](int64_t offset, auto count) {
      auto& best = total++->state;
      auto value =
          FoldLines<kSweepLines, T>(panel, line, offset, Screen(), count);
      if (AnyLane(!R::Screen::Holds(best.value, value))) {
        best = R::Reduce(best, FoldLines<kSweepLines, T>(panel, line, offset,
                                                         *reducers, count));
      } else {  // A zero may still change its sign.
        best.value = Screen::Reduce(best.value, value);
      }
    });
  }
}

template <class R, class Screen, class T>
void SearchColumns(const Panel& panel, const R* reducers, TotalOf<R>* totals) {
  if constexpr (kWidth<T> > 1) {
    if (IsOneStream<T>(panel) &&
        panel.length >= 2 * panel.rows * kMinWindowLines) {
      *totals = TotalOf<R>::Of(
          SearchNarrowColumns<R, Screen, T>(panel, reducers), panel);
      return;
    }
  }
  Panel head = panel;
  if (panel.length > kSettledLines<T> && !IsOneStream<T>(panel)) {
    head.length = kSettledLines<T> + panel.length % kSweepLines;
  }
  FoldColumns<R, T>(head, reducers, totals);
  if (head.length < panel.length) {
    SearchLaterLines<R, Screen, T>(panel, head.length, reducers, totals);
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_PICK_COLUMNS_H_
