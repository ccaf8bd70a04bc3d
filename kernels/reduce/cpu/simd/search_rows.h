// Folds a kRows panel for a reducer with a Screen, such as argmax. The Screen
// finds each row's value, and a search then finds its position.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_SEARCH_ROWS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_SEARCH_ROWS_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/cpu/simd/memory.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/find.h"
#include "kernels/reduce/cpu/simd/pick_rows.h"
#include "kernels/reduce/cpu/simd/totals.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// Long rows are screened in windows, and only the winning window is read again.
inline constexpr int64_t kMinWindowLength = 1024;
inline constexpr int kMaxWindows = 32;

// Lane 0 holds the result.
template <class Screen, class T>
TREEFOLD_ROUTINE Indexed<VectorOf<T>> SearchLongRow(T* row, int64_t length,
                                                    int64_t ahead) {
  using V = VectorOf<T>;
  const int count = static_cast<int>(
      std::min<int64_t>(length / kMinWindowLength, kMaxWindows));
  const int64_t step = length / count;
  // Windows may overlap.
  const int64_t window_length = length - (count - 1) * step;

  std::array<V, kMaxWindows> windows;
  V best = Screen::Identity();
  for (int i = 0; i < count; ++i) {
    windows[i] = PickFromLine<Screen>(row + i * step, window_length, ahead);
    best = Screen::Reduce(best, windows[i]);
  }
  best =
      FoldParts<kWidth<T>>(LaneJoiner<Screen, V>(), [&](int) { return best; });

  int winner = 0;
  while (!AnyLane(IsSame(windows[winner], best))) ++winner;
  return Shifted(Indexed<V>{best, FindInRows<T>(LinesAt(row + winner * step, 0),
                                                1, window_length, best)},
                 IndexOf<V>(winner * step));
}

template <class R, class Screen, class T>
TREEFOLD_ROUTINE void SearchRows(const Panel& panel, const R* /*reducers*/,
                                 TotalOf<R>* totals) {
  using V = VectorOf<T>;
  const int64_t length = panel.length;
  const bool is_long = length >= 2 * kMinWindowLength;
  const bool is_short = length >= kWidth<T> && length <= kGroup * kWidth<T>;
  // Rows are screened as many at once as will still be in cache for the search.
  std::array<TotalOf<Screen>, 4> screened;
  const int64_t at_once = (is_short ? screened.size() : 1) * kWidth<T>;

  for (int64_t first = 0, next = 0; first < panel.rows; first += kWidth<T>) {
    const int rows =
        static_cast<int>(std::min<int64_t>(kWidth<T>, panel.rows - first));
    const Lines lines = LinesFrom<T>(panel.input, first);
    Indexed<V> found = R::Identity();
    if (is_long) {
      for (int row = 0; row < rows; ++row) {
        Indexed<V> one = SearchLongRow<Screen>(Line<T>(lines, row), length,
                                               panel.ahead.near);
        found = Splice<V>(row, found, BroadcastRow<V>(&one, 0));
      }
    } else {
      if ((first & (at_once - 1)) == 0) {
        PickFromRows<Screen, T>({.rows = std::min(at_once, panel.rows - first),
                                 .length = length,
                                 .input = lines,
                                 .ahead = panel.ahead},
                                nullptr, screened.data());
        next = 0;
      }
      const V& values = screened[next++].state;
      found = {values, is_short && !AnyLane(IsNaN(values))
                           ? FindInShortRows<T>(lines, rows, length, values)
                           : FindInRows<T>(lines, rows, length, values)};
    }
    *totals++ = TotalOf<R>::Of(
        Shifted(found, IndexOf<V>(WithinPage(panel.first))), panel);
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_SEARCH_ROWS_H_
