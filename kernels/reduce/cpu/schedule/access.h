// How a call's operands are reached: which way its lines run, and what has to
// pass through a tile. This depends on strides and types, and on no thread.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_ACCESS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_ACCESS_H_

#include <cstdint>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/plan/plan.h"

namespace treefold::cpu {

// What an operand needs of the workspace.
enum class Tile : uint8_t {
  kNone,
  kForEachRow,  // A coefficient that is constant along a segment.
  kWhole,
};

struct Access {
  bool by_rows() const { return layout == kRows; }
  bool is_tiled() const { return gathers || scatters; }
  bool is_coefficient(int operand) const {
    return reads.data <= operand && operand < kFirstOutput;
  }

  Layout layout;
  int batch_axis;  // The kept axis that a batch lies along: 0 or 1.
  Reads reads;     // By the folds or the epilogue.
  Runs runs;

  // Where the grouping cannot change a bit, each run of the innermost reduced
  // axis can be a segment that is used in place.
  bool folds_by_runs;
  bool writes_by_runs;

  // Unless 0, a norm layer's runs are interleaved, as a group's channels are in
  // a channels-last image, and this many rows share a cache line. Whole rows
  // are then transposed once, for all the passes.
  int64_t rows_across_a_line;

  // For each operand: whether its lines are contiguous and of the right type.
  bool has_lines[kMaxOperands];
  Tile tiles[kMaxOperands];

  bool is_contiguous;   // The data's and the output's lines, of whatever type.
  bool fold_has_tiles;  // Whether some operand's is Tile::kWhole.
  bool epilogue_has_tiles;
  bool gathers;   // Whether a data input passes through a tile.
  bool scatters;  // Whether the output does.
};

// `access` starts as zeros.
void ChooseAccess(const ReducePlan& plan, const Footprint& footprint,
                  Access& access);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_ACCESS_H_
