#include "kernels/reduce/cpu/driver/operand.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kernels/reduce/cpu/schedule/operand_types.h"

namespace treefold::cpu {
namespace {

// One axis of a copy.
struct CopyAxis {
  int64_t size;
  int64_t memory_stride;
  int64_t tile_stride;
};

}  // namespace

bool Operand::IsConstantIn(Range range) const {
  return job_.plan.reduced().inner().strides[operand_] == 0 &&
         IsUnbroken(range);
}

Copier Operand::Reader() const {
  const ReducePlan& plan = job_.plan;
  const DType wanted = WantedType(plan, job_.routines.footprint, operand_);
  const bool is_data = plan.inputs[operand_].role == Role::kData;
  return {*job_.routines.copy_table, dtype_, is_data ? plan.dtype : wanted,
          wanted};
}

Lines Operand::Gather(Range range, std::byte* tile) const {
  const Lines lines = {tile, job_.schedule.tile_stride};
  const bool by_rows = job_.schedule.layout == kRows;
  // If all lines are equal, one is enough. Narrow columns are still copied
  // whole, as they fold faster as one dense stream.
  const bool are_alike =
      by_rows ? row_stride_ == 0 : IsConstantIn(range) && rows_ >= kMaxLanes;
  MoveRange(Reader(), are_alike && by_rows ? 1 : rows_,
            are_alike && !by_rows ? Range{range.first, 1} : range, lines, true);
  return {tile, are_alike ? 0 : lines.stride};
}

Coefficients Operand::GatherCoefficients(Range range, std::byte* tile) const {
  const bool by_rows = job_.schedule.layout == kRows;
  const bool is_constant = IsConstantIn(range);
  if (!is_constant && (by_rows || row_stride_ != 0)) {
    return {Gather(range, tile), Coefficients::kVaries};
  }
  if (!is_constant) {  // Every row has the same: fill one vector a line.
    MoveRange(Reader(), kMaxLanes, range, {tile, kMaxLanes}, true);
    return {{tile, kMaxLanes}, 0};
  }
  std::byte* const first = At(range).data;
  if (!by_rows && row_stride_ != 0) {
    Reader()({first, 0, row_stride_}, {tile, 0, 1}, 1, rows_);
    return {{tile, 0}, Coefficients::kVaries};
  }
  Reader()({first, row_stride_, 0}, {tile, kMaxLanes, 1},
           row_stride_ == 0 ? 1 : rows_, kMaxLanes);
  return {{tile, row_stride_ == 0 ? 0 : kMaxLanes}, 0};
}

void Operand::Scatter(Range range, Lines tile) const {
  const Copier copier(*job_.routines.copy_table,
                      job_.routines.footprint.element, dtype_);
  MoveRange(copier, rows_, range, tile, false);
}

// Copies boxes of rows x runs x positions, where the positions lie along the
// innermost reduced axis. Whole runs are copied together, since they may be
// short or interleaved.
void Operand::MoveRange(const Copier& copier, int64_t num_rows, Range range,
                        Lines tile, bool to_tile) const {
  const Indexer reduced = job_.plan.reduced();
  const Axis& inner = reduced.inner();
  const int bytes = Info(dtype_).bytes;
  const int tile_bytes =
      Info(WantedType(job_.plan, job_.routines.footprint, operand_)).bytes;
  const bool by_rows = job_.schedule.layout == kRows;
  const int64_t position_stride = by_rows ? 1 : tile.stride;
  const bool is_unbroken = IsUnbroken(range);

  const auto move_box = [&](int64_t position, CopyAxis runs, CopyAxis along) {
    CopyAxis rows = {num_rows, row_stride_, by_rows ? tile.stride : 1};
    // If each row starts where the runs of the last one end, merge those two
    // axes.
    if (runs.size > 1 && rows.memory_stride == runs.size * runs.memory_stride &&
        rows.tile_stride == runs.size * runs.tile_stride) {
      runs.size *= std::exchange(rows.size, 1);
    }
    const auto [outer, middle] = by_rows && runs.size > 1
                                     ? std::pair(rows, runs)
                                     : std::pair(runs, rows);

    std::byte* memory = data_ + reduced.Offset(position, operand_) * bytes;
    std::byte* part =
        tile.data + (position - range.first) * position_stride * tile_bytes;
    for (int64_t i = 0; i < outer.size; ++i) {
      const Matrix in_memory = {memory + i * outer.memory_stride * bytes,
                                middle.memory_stride, along.memory_stride};
      const Matrix in_tile = {part + i * outer.tile_stride * tile_bytes,
                              middle.tile_stride, along.tile_stride};
      copier(to_tile ? in_memory : in_tile, to_tile ? in_tile : in_memory,
             middle.size, along.size);
    }
  };

  for (int64_t position = range.first; position < range.end();) {
    const int64_t left = range.end() - position;
    const CopyAxis along = {
        is_unbroken ? left : std::min(left, inner.size - position % inner.size),
        inner.strides[operand_], position_stride};
    CopyAxis runs = {1};
    int64_t run_length = along.size;
    if (along.size == inner.size && !is_unbroken) {
      const auto interleaved = FindInterleavedRuns(job_.plan, operand_);
      const bool interleaves = interleaved.axis > 1 &&
                               position % interleaved.length == 0 &&
                               left >= interleaved.length;
      const Axis& next = reduced.axes[interleaves ? interleaved.axis : 1];
      if (interleaves) run_length = interleaved.length;
      runs = {std::min(left / run_length,
                       next.size - position / run_length % next.size),
              next.strides[operand_], run_length * position_stride};
    }
    for (int64_t done = 0; done < run_length; done += along.size) {
      move_box(position + done, runs, along);
    }
    position += runs.size * run_length;
  }
}

}  // namespace treefold::cpu
