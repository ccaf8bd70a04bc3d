// Folds a kRows panel whose rows are broken into runs, as a channel of a batch
// of images is, without gathering it. All rows break at the same positions, so
// they go side by side.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_RUNS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_RUNS_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/leaves.h"
#include "kernels/reduce/cpu/simd/side_by_side.h"
#include "kernels/reduce/cpu/simd/totals.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// Whether R's pass reads runs in place. A costly pass hides the cost of a
// gather, and one that needs no tree takes each run as a segment.
template <class R>
inline constexpr bool kWalksRuns = R::kTraits.needs_tree && !kIsCostly<R>;

// A leaf that spans a break is read from a copy of the elements around it.
template <class T, int kStep>
class Seams {
 public:
  // `lines` begin `in_run` elements before a break.
  Lines Copy(Lines lines, int64_t rows, Runs runs, int64_t in_run) {
    for (int64_t i = 0; i < rows; ++i) {
      const T* end = Line<T>(lines, i) + in_run;
      CopyUnaligned(&copies_[i][0], end - kStep, kStep * sizeof(T));
      CopyUnaligned(&copies_[i][kStep], end - runs.length + runs.stride,
                    kStep * sizeof(T));
    }
    return LinesAt(&copies_[0][kStep - in_run], 2 * kStep);
  }

 private:
  alignas(kVectorBytes) std::array<std::array<T, 2 * kStep>, kWidth<T>> copies_;
};

template <class R, class T>
TREEFOLD_ROUTINE void FoldRuns(const Panel panel, const R* reducers,
                               TotalOf<R>* totals) {
  using Rows = SideBySide<R, T, kPageBits + 1>;
  constexpr int kStep = Rows::kStep;
  constexpr Reads kReads = R::kTraits.reads;
  const Runs runs = panel.runs;
  Rows rows;
  std::array<Seams<T, kStep>, kReads.data> seams;
  if (panel.rows < kWidth<T>) rows.ClearIdleRows(panel.length);

  for (int64_t first = 0; first < panel.rows; first += kWidth<T>, ++reducers) {
    Panel group = {.rows = std::min<int64_t>(kWidth<T>, panel.rows - first),
                   .ahead = {Rows::kGroupLength, Rows::kGroupLength}};
    // Access allows runs only if the coefficients are constant along each row.
    Unrolled<kReads.coefficients>([&](int i) {
      group.coefficients[i].lines =
          LinesFrom<AccumulatorOf<T>>(panel.coefficients[i].lines, first);
    });
    int64_t offset = 0;
    int64_t in_run = runs.length - panel.first % runs.length;
    for (int64_t left = panel.length; left > 0;) {
      const bool at_seam = in_run < std::min<int64_t>(left, kStep);
      const int64_t room = at_seam          ? kStep
                           : left <= in_run ? left
                                            : in_run / kStep * kStep;
      group.length = std::min<int64_t>({left, room, Rows::kGroupLength});
      Unrolled<kReads.data>([&](int input) {
        const Lines all = input == 0 ? panel.input : panel.partner;
        const Lines lines = LinesAt(Line<T>(all, first) + offset, all.stride);
        (input == 0 ? group.input : group.partner) =
            at_seam ? seams[input].Copy(lines, group.rows, runs, in_run)
                    : lines;
      });
      *totals = {rows.Push(group, 0, {0, group.length}, reducers,
                           panel.length - left, left == group.length)};
      left -= group.length;
      offset += group.length;
      in_run -= group.length;
      if (in_run <= 0) {
        in_run += runs.length;
        offset += runs.stride - runs.length;
      }
    }
    ++totals;
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_RUNS_H_
