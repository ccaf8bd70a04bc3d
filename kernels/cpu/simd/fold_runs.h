// Folds a kRows block whose rows are broken into runs, as a channel of a batch
// of images is, without gathering it. All rows break at the same positions, so
// a vector's worth of them go side by side, a leaf at a time.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_FOLD_RUNS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_FOLD_RUNS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/simd/leaves.h"
#include "kernels/cpu/simd/totals.h"
#include "kernels/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// A costly pass does not notice a gather, and one that needs no tree goes run
// by run.
template <class R>
inline constexpr bool kWalksRuns = R::kTraits.needs_tree && !kIsCostly<R>;

// Some rows, in whole quads, and the tree over what has been read of them.
template <class R, class T>
class RowsSideBySide {
 public:
  using V = VectorOf<T>;
  static constexpr int kStep = kRowLeafLength<R, T>;
  static constexpr int kQuad = kLanesPerQuad<V>;

  RowsSideBySide(const Block& block, const R* reducers, int64_t first_row,
                 int rows)
      : block_(block),
        reducers_(reducers),
        first_row_(first_row),
        rows_(rows) {}

  // Lane i is the total of row first_row + i.
  typename R::State Fold() {
    const Runs runs = block_.runs;
    int64_t within = block_.first % runs.length;
    int64_t run = -within;  // From the block's start.
    while (done_ < block_.length) {
      const int64_t in_run = runs.length - within;
      const int64_t left = block_.length - done_;
      const bool at_seam = in_run < std::min<int64_t>(left, kStep);
      const int64_t length = at_seam          ? std::min<int64_t>(left, kStep)
                             : left <= in_run ? left
                                              : in_run / kStep * kStep;
      Push(ArrayOf<kData>([&](int input) {
             const Lines all = input == 0 ? block_.input : block_.partner;
             const Lines lines =
                 LinesAt(Line<T>(all, first_row_) + run, all.stride);
             return at_seam ? CopySeams(lines, in_run, seams_[input])
                            : LinesAt(Line<T>(lines, 0) + within, all.stride);
           }),
           length);
      within += length;
      if (within >= runs.length) {
        within -= runs.length;
        run += runs.stride;
      }
    }
    return stack_.total();
  }

 private:
  // With so many streams, each needs only a short lead.
  static constexpr Lookahead kAhead = {512 / sizeof(T), 512 / sizeof(T)};

  static constexpr int kData = R::kTraits.reads.data;

  using Seams = std::array<std::array<T, 2 * kStep>, kWidth<T>>;

  // A leaf that spans a break is read from a copy of the elements around it.
  Lines CopySeams(Lines runs, int64_t in_run, Seams& seams) const {
    for (int i = 0; i < rows_; ++i) {
      const T* run = Line<T>(runs, i);
      std::memcpy(&seams[i][0], run + block_.runs.length - kStep,
                  kStep * sizeof(T));
      std::memcpy(&seams[i][kStep], run + block_.runs.stride,
                  kStep * sizeof(T));
    }
    return LinesAt(&seams[0][kStep - in_run], 2 * kStep);
  }

  void Push(std::array<Lines, kData> data, int64_t length) {
    const LaneJoiner<R, V> joiner;
    Block part = {.first = block_.first + done_,
                  .input = data.front(),
                  .ahead = kAhead,
                  .partner = data.back()};
    // Coefficients are constant along each row here.
    Unrolled<R::kTraits.reads.coefficients>([&](int i) {
      part.coefficients[i] = {
          LinesFrom<AccumulatorOf<T>>(block_.coefficients[i].lines, first_row_),
          0};
    });
    ForEachVector<kStep>(length, [&](int64_t offset, auto count) {
      const auto fold_quad = [&](int quad) {
        if (quad * kQuad >= rows_) return R::Identity();
        return FoldParts<kQuad>(
            joiner,
            [&](int row) {
              const R reducer = BroadcastRow<V>(reducers_, first_row_ + row);
              return ReadRowLeaves(
                  part, std::array{RowLeaf<T>(part, reducer, row, offset)},
                  count)[0];
            },
            quad * kQuad);
      };
      stack_.Push(FoldParts<kWidth<T> / kQuad, kQuad>(joiner, fold_quad),
                  done_ + offset + kStep >= block_.length);
    });
    done_ += length;
  }

  alignas(kVectorBytes) std::array<Seams, kData> seams_;
  SubtreeStack<R, kPageBits + 1> stack_;
  const Block& block_;
  const R* reducers_;
  int64_t first_row_;
  int rows_;
  int64_t done_ = 0;
};

template <class R, class T>
TREEFOLD_ROUTINE void FoldRuns(const Block block, const R* reducers,
                               TotalOf<R>* totals) {
  using V = VectorOf<T>;
  constexpr int kQuad = kLanesPerQuad<V>;
  for (int64_t row = 0; row < block.rows; row += kWidth<T>) {
    // The last rows are made up to whole quads with some of those before.
    const int rows =
        static_cast<int>(std::min<int64_t>(kWidth<T>, block.rows - row));
    const int extra = (kQuad - rows % kQuad) % kQuad;
    const auto total =
        RowsSideBySide<R, T>(block, reducers, row - extra, rows + extra).Fold();
    *totals++ = {FromFields<V, typename R::State>([&](int i) {
      return V(
          hn::SlideDownLanes(typename V::D(), Field<V>(total, i).raw, extra));
    })};
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_FOLD_RUNS_H_
