// Folds a kRows panel for a reducer that picks one element, such as max. The
// grouping does not matter, and an element may be read twice.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_PICK_ROWS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_PICK_ROWS_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/fold_rows.h"
#include "kernels/reduce/cpu/simd/leaves.h"
#include "kernels/reduce/cpu/simd/shortlist.h"
#include "kernels/reduce/cpu/simd/totals.h"
#include "kernels/reduce/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <class R, class T>
typename R::State PickFromLeaf(const Panel& panel, int64_t row, int64_t offset,
                               auto count, bool prefetches) {
  return ReadRowLeaves(
      panel, std::array{RowLeaf<T>(panel, R(), row, offset, prefetches)},
      count)[0];
}

// A vector of candidates from a line that fills at least one.
template <class R, class T>
  requires(!R::kTraits.only_extremes)
typename R::State PickFromLine(T* line, int64_t length, int64_t ahead) {
  return FoldLongRow<true, T>(
      {.length = length, .input = LinesAt(line, 0), .ahead = {ahead}}, R(), 0);
}

template <class R, class T>
typename R::State PickFromLine(T* line, int64_t length, int64_t ahead) {
  using List = ShortlistOf<T>;
  using U = typename List::Element;
  constexpr int kStep = kRowLeafLength<R, T>;
  alignas(kVectorBytes) std::array<U, List::kSize * kLanes<U>> list;
  ShortlistLine<List>(reinterpret_cast<const U*>(line), length, ahead)
      .Write(list.data(), kLanes<U>);

  Panel panel = {.input = LinesAt(list.data(), 0)};
  auto state = PickFromLeaf<R, T>(panel, 0, 0, Whole(), false);
  Unrolled<list.size() / kStep - 1>([&](int i) {
    state = R::Reduce(
        state, PickFromLeaf<R, T>(panel, 0, (i + 1) * kStep, Whole(), false));
  });
  return state;
}

template <class R, class T>
TREEFOLD_ROUTINE void PickFromRows(const Panel panel, const R* /*reducers*/,
                                   TotalOf<R>* totals) {
  constexpr int kStep = kRowLeafLength<R, T>;
  if (panel.length > kGroup * kWidth<T>) {
    return FoldEachRow<R, T, 1>(panel, totals, [&](int64_t row) {
      return PickFromLine<R>(Line<T>(panel.input, row), panel.length,
                             panel.ahead.near);
    });
  }
  constexpr int kQuad = kLanesPerQuad<VectorOf<T>>;
  FoldEachRow<R, T, kQuad>(panel, totals, [&](int64_t first) {
    auto read = [&](int64_t offset, auto count) {
      return ArrayOf<kQuad>([&](int i) {
        return PickFromLeaf<R, T>(panel, std::min(first + i, panel.rows - 1),
                                  offset, count, true);
      });
    };
    const int64_t last = panel.length - kStep;
    auto states = last < 0 ? read(0, static_cast<int>(panel.length))
                           : read(last, Whole());
    for (int64_t offset = 0; offset < last; offset += kStep) {
      auto more = read(offset, Whole());
      Unrolled<kQuad>(
          [&](int i) { states[i] = R::Reduce(states[i], more[i]); });
    }
    return FoldArray(LaneJoiner<R, VectorOf<T>>(), states);
  });
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_PICK_ROWS_H_
