// Folds a kRows block for a reducer that only picks. It needs no tree, and no
// harm comes of reading an element twice.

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
typename R::State PickFromLeaf(const Block& block, int64_t row, int64_t offset,
                               auto count, bool prefetches) {
  return ReadRowLeaves(
      block, std::array{RowLeaf<T>(block, R(), row, offset, prefetches)},
      count)[0];
}

// A vector of candidates from a run that fills at least one.
template <class R, class T>
  requires(!R::kTraits.stays_packed)
typename R::State PickFromRun(T* run, int64_t length, int64_t ahead) {
  return FoldLongRow<true, T>(
      {.length = length, .input = LinesAt(run, 0), .ahead = {ahead}}, R(), 0);
}

template <class R, class T>
typename R::State PickFromRun(T* run, int64_t length, int64_t ahead) {
  using List = ShortlistOf<T>;
  using U = typename List::Element;
  constexpr int kStep = kRowLeafLength<R, T>;
  alignas(kVectorBytes) std::array<U, List::kSize * kLanes<U>> list;
  ShortlistRun<List>(reinterpret_cast<const U*>(run), length, ahead)
      .Write(list.data(), kLanes<U>);

  Block block = {.input = LinesAt(list.data(), 0)};
  auto state = PickFromLeaf<R, T>(block, 0, 0, Whole(), false);
  Unrolled<list.size() / kStep - 1>([&](int i) {
    state = R::Reduce(
        state, PickFromLeaf<R, T>(block, 0, (i + 1) * kStep, Whole(), false));
  });
  return state;
}

template <class R, class T>
TREEFOLD_ROUTINE void PickFromRows(const Block block, const R* /*reducers*/,
                                   TotalOf<R>* totals) {
  constexpr int kStep = kRowLeafLength<R, T>;
  if (block.length > kGroup * kWidth<T>) {
    return FoldEachRow<R, T, 1>(block, totals, [&](int64_t row) {
      return PickFromRun<R>(Line<T>(block.input, row), block.length,
                            block.ahead.near);
    });
  }
  constexpr int kQuad = kLanesPerQuad<VectorOf<T>>;
  FoldEachRow<R, T, kQuad>(block, totals, [&](int64_t first) {
    auto read = [&](int64_t offset, auto count) {
      return ArrayOf<kQuad>([&](int i) {
        return PickFromLeaf<R, T>(block, std::min(first + i, block.rows - 1),
                                  offset, count, true);
      });
    };
    const int64_t last = block.length - kStep;
    auto states = last < 0 ? read(0, static_cast<int>(block.length))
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
