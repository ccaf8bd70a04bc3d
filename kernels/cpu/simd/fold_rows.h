// Folds a kRows block. Each row comes down to one vector or less, and then a
// vector's worth of rows share the last levels, which leaves a lane for each.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_FOLD_ROWS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_FOLD_ROWS_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/cpu/counter.h"
#include "kernels/cpu/routines.h"
#include "kernels/cpu/simd/leaves.h"
#include "kernels/cpu/simd/shortlist.h"
#include "kernels/cpu/simd/totals.h"
#include "kernels/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// fold_row(row) is a vector of the row's subtrees.
template <class R, class T>
void FoldEachRow(const Block& block, TotalOf<R>* totals, auto fold_row) {
  constexpr int kRowsAtOnce = kWidth<T>;
  std::array<typename R::State, kRowsAtOnce> rows;
  if (block.rows < kRowsAtOnce) rows.fill(R::Identity());
  for (int64_t first = 0; first < block.rows; first += kRowsAtOnce) {
    const int64_t count = std::min<int64_t>(kRowsAtOnce, block.rows - first);
    for (int64_t i = 0; i < count; ++i) rows[i] = fold_row(first + i);
    *totals++ = {FoldParts<kRowsAtOnce>(LaneJoiner<R, VectorOf<T>>(),
                                        [&](int i) { return rows[i]; })};
  }
}

template <class R, class T>
TREEFOLD_ROUTINE void FoldLongRows(const Block block, const R* reducers,
                                   TotalOf<R>* totals) {
  constexpr int kStep = RowLeaves<R, T>::kLength;
  FoldEachRow<R, T>(block, totals, [&](int64_t row) {
    const RowLeaves<R, T> leaves(block, reducers, row);
    const auto leaf = [&](int64_t i, auto count) {
      return leaves(i * kStep, count);
    };
    return FoldStream<R>(LaneJoiner<R, VectorOf<T>>(), leaf, block.length,
                         kStep, kStep);
  });
}

// For rows of at most kGroup leaves. Leaves at the same offset of different
// rows are joined, so that no level runs part empty, whatever the length.
template <class R, class T>
TREEFOLD_ROUTINE void FoldShortRows(const Block block, const R* reducers,
                                    TotalOf<R>* totals) {
  using V = VectorOf<T>;
  using Row = RowLeaves<R, T>;
  constexpr int kQuad = kLanesPerQuad<V>;
  constexpr int kQuads = kWidth<T> / kQuad;
  const LaneJoiner<R, V> joiner;
  const int num_leaves =
      static_cast<int>((block.length + Row::kLength - 1) / Row::kLength);

  std::array<std::array<typename R::State, kQuads>, kGroup> quads;
  if (block.rows < kWidth<T>) {
    for (int i = 0; i < num_leaves; ++i) quads[i].fill(R::Identity());
  }
  for (int64_t first = 0; first < block.rows;) {
    for (int quad = 0; quad < kQuads && first < block.rows;
         ++quad, first += kQuad) {
      const auto rows = ArrayOf<kQuad>([&](int i) {
        return Row(block, reducers, std::min(first + i, block.rows - 1));
      });
      auto* column = quads.data();
      ForEachVector<Row::kLength>(
          block.length, [&](int64_t offset, auto count) {
            (*column++)[quad] = FoldParts<kQuad>(
                joiner, [&](int i) { return rows[i](offset, count); });
          });
    }

    // Now with a lane for each row.
    std::array<typename R::State, kGroup> pending;
    pending[0] = R::Identity();
    int depth = 0;
    for (int leaf = 0; leaf < num_leaves; ++leaf) {
      auto state = FoldParts<kQuads, kQuad>(
          joiner, [&](int i) { return quads[leaf][i]; });
      const int stays = depth - CarriesAt(leaf, depth, leaf + 1 == num_leaves);
      while (depth > stays) state = R::Reduce(pending[--depth], state);
      pending[depth++] = state;
    }
    *totals++ = {pending[0]};
  }
}

// A vector of candidates from a run of at least a vector, for a reducer that
// only picks.
template <class R, class T>
typename R::State PickFromRun(const T* run, int64_t length) {
  using Row = RowLeaves<R, T>;
  using U = UnsignedOf<T>;
  alignas(kVectorBytes) std::array<U, Shortlist<U>::kSize * kLanes<U>> list;
  ShortlistRun(reinterpret_cast<const U*>(run), length)
      .Write(list.data(), kLanes<U>);
  const R reducer;
  const Row leaves({.input = {reinterpret_cast<std::byte*>(list.data())}},
                   &reducer, 0);
  auto state = leaves(0, Whole());
  Unrolled<list.size() / Row::kLength - 1>([&](int i) {
    state = R::Reduce(state, leaves((i + 1) * Row::kLength, Whole()));
  });
  return state;
}

template <class R, class T>
TREEFOLD_ROUTINE void PickFromRows(const Block block, const R* reducers,
                                   TotalOf<R>* totals) {
  using Row = RowLeaves<R, T>;
  if (block.length > 8 * Row::kLength) {
    FoldEachRow<R, T>(block, totals, [&](int64_t row) {
      return PickFromRun<R>(Line<T>(block.input, row), block.length);
    });
  } else if (const int64_t last = block.length - Row::kLength; last >= 0) {
    FoldEachRow<R, T>(block, totals, [&](int64_t row) {
      const Row leaves(block, reducers, row);
      auto state = leaves(last, Whole());  // May overlap the one before.
      for (int64_t offset = 0; offset < last; offset += Row::kLength) {
        state = R::Reduce(state, leaves(offset, Whole()));
      }
      return state;
    });
  } else {
    FoldEachRow<R, T>(block, totals, [&](int64_t row) {
      return Row(block, reducers, row)(0, static_cast<int>(block.length));
    });
  }
}

template <class R, class T>
void FoldRows(const Block& block, const R* reducers, TotalOf<R>* totals) {
  if constexpr (R::kTraits.stays_packed) {
    PickFromRows<R, T>(block, reducers, totals);
  } else if (block.length <= kGroup * RowLeaves<R, T>::kLength) {
    FoldShortRows<R, T>(block, reducers, totals);
  } else {
    FoldLongRows<R, T>(block, reducers, totals);
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_FOLD_ROWS_H_
