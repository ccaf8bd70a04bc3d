#include "kernels/reduce/cpu/schedule/workspace.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include "kernels/reduce/cpu/schedule/operand_types.h"
#include "kernels/reduce/cpu/schedule/tuning.h"

namespace treefold::cpu {
namespace {

// Narrow columns stay dense, to be read as one stream, and so do rows that can
// be converted or transposed as one. Other lines are aligned.
int64_t StrideFor(const Schedule& schedule, int64_t positions) {
  if (!schedule.by_rows()) {
    return schedule.batch_rows < kMaxLanes
               ? schedule.batch_rows
               : RoundUp(schedule.batch_rows, kMaxLanes);
  }
  const bool moves_as_one = schedule.is_contiguous
                                ? positions < 2 * kMinLineLength
                                : schedule.rows_across_a_line != 0;
  return schedule.gathers && moves_as_one ? positions
                                          : RoundUp(positions, kMaxLanes);
}

int64_t LinesFor(const Schedule& schedule, int64_t positions) {
  return schedule.by_rows() ? schedule.batch_rows : positions;
}

int64_t TileElements(const Schedule& schedule, int operand, int64_t positions) {
  const Tile tile = schedule.tiles[operand];
  const int64_t lines = LinesFor(schedule, positions);
  const int64_t whole =
      tile == Tile::kWhole ? lines * StrideFor(schedule, positions) : 0;
  if (!schedule.is_coefficient(operand)) return whole;
  // It may instead have a vector for each line, or one line.
  return std::max(
      {whole, lines * kMaxLanes, RoundUp(schedule.batch_rows, kMaxLanes)});
}

// The arrays of states in a workspace: a stack for the segments' totals, and
// above it a fold's own scratch.
int ArraysOfStates(const ReducePlan& plan, const Schedule& schedule) {
  const int64_t longest =
      std::min(schedule.fold_cuts.length, schedule.fold_cuts.run);
  // Cutting at the ends of runs at most doubles the number of segments.
  const uint64_t segments = 2 * CeilDiv(plan.row_length, longest) - 1;
  return static_cast<int>(std::bit_width(segments)) +
         ArraysForFold(schedule.layout, std::min(plan.row_length, longest));
}

}  // namespace

int64_t PositionBytesOfAllTiles(const ReducePlan& plan,
                                const Footprint& footprint,
                                const Schedule& schedule) {
  const int64_t width =
      schedule.by_rows() ? schedule.batch_rows : StrideFor(schedule, 1);
  int64_t bytes = 1;
  for (int operand = 0; operand <= kFirstOutput; ++operand) {
    if (schedule.tiles[operand] == Tile::kNone) continue;
    const int64_t least =
        schedule.is_coefficient(operand) && !schedule.by_rows() ? kMaxLanes : 1;
    bytes += std::max(width, least) *
             Info(WantedType(plan, footprint, operand)).bytes;
  }
  return bytes;
}

void LayOutWorkspace(const ReducePlan& plan, const Footprint& footprint,
                     Schedule& schedule) {
  WorkspaceLayout& layout = schedule.workspace;
  const auto take = [&](int64_t bytes) {
    return std::exchange(layout.size,
                         layout.size + RoundUp(bytes, kVectorBytes));
  };
  const int64_t lanes = RoundUp(schedule.batch_rows, kMaxLanes);

  for (size_t& reducers : layout.reducers) {
    reducers = take(lanes * footprint.reducer_bytes);
  }
  schedule.totals_bytes = lanes * footprint.state_bytes;
  layout.totals =
      take(ArraysOfStates(plan, schedule) * lanes * footprint.state_bytes);

  const int64_t positions =
      std::min(plan.row_length, schedule.tile_length + schedule.slabs.length);
  schedule.tile_stride = StrideFor(schedule, positions);
  const auto take_tile = [&](int operand) -> size_t {
    if (schedule.tiles[operand] == Tile::kNone) return 0;
    return take(TileElements(schedule, operand, positions) *
                Info(WantedType(plan, footprint, operand)).bytes);
  };
  for (int i = 0; i < schedule.reads.size(); ++i) {
    layout.input_tiles[i] = take_tile(i);
  }
  layout.output_tile = take_tile(kFirstOutput);

  // A label takes two arrays.
  const int64_t array_bytes = lanes * Info(DType::kInt64).bytes;
  const int row_inputs = plan.num_inputs - schedule.reads.size();
  layout.row_array_bytes = array_bytes;
  layout.row_inputs =
      take(row_inputs == 0 ? 0 : (row_inputs + 1) * array_bytes);
  layout.row_outputs = take(plan.num_outputs * array_bytes);

  if (footprint.has_leads) {
    layout.leads = take(array_bytes);
    layout.lead_totals = take(lanes * footprint.state_bytes);
  }
  if (schedule.term_store == TermStore::kWorkspace) {
    schedule.terms_stride = StrideFor(schedule, plan.row_length);
    layout.terms = take(LinesFor(schedule, plan.row_length) *
                        schedule.terms_stride * footprint.accumulator_bytes());
  }
}

}  // namespace treefold::cpu
