#include "kernels/cpu/operand.h"

#include <algorithm>
#include <cstdint>

namespace treefold::cpu {
namespace {

// One axis of a copy.
struct Extent {
  int64_t size;
  int64_t memory_stride;
  int64_t tile_stride;
};

}  // namespace

Operand::Operand(const Job& job, int operand, Batch batch)
    : job_(job),
      operand_(operand),
      bytes_(job.routines.footprint.element_bytes),
      rows_(batch.rows),
      row_stride_(job.batch_axis().strides[operand]) {
  // Only outputs are written through it.
  void* base = operand == kInput
                   ? const_cast<void*>(job.plan.input)
                   : job.plan.outputs[operand - kFirstOutput].data;
  data_ = static_cast<std::byte*>(base) +
          job.plan.kept().Offset(batch.first_row, operand) * bytes_;
}

bool Operand::IsInPlace(Range range) const {
  const Indexer reduced = job_.plan.reduced();
  const int64_t run = reduced.inner().size;
  return HasLines(job_.plan, job_.schedule, operand_) &&
         (reduced.rank == 1 || job_.schedule.runs.length != 0 ||
          range.first % run + range.length <= run);
}

Lines Operand::At(Range range) const {
  const Indexer reduced = job_.plan.reduced();
  return {data_ + reduced.Offset(range.first, operand_) * bytes_,
          job_.schedule.layout == kRows ? row_stride_
                                        : reduced.inner().strides[operand_]};
}

// Goes in boxes of rows x runs x positions, where a run is the innermost
// reduced axis. Whole runs are taken together, since they may be short or side
// by side.
void Operand::CopyRange(Range range, Lines tile, bool to_tile) const {
  const Indexer reduced = job_.plan.reduced();
  const Axis& inner = reduced.inner();
  const CopyRoutine copy = job_.routines.CopyFor(bytes_);
  const bool by_rows = job_.schedule.layout == kRows;
  const int64_t position_stride = by_rows ? 1 : tile.stride;

  for (int64_t position = range.first; position < range.end();) {
    const int64_t left = range.end() - position;
    const int64_t within = reduced.rank == 1 ? position : position % inner.size;
    const Extent along = {std::min(left, inner.size - within),
                          inner.strides[operand_], position_stride};
    Extent runs = {1};
    if (along.size == inner.size && reduced.rank > 1) {
      const Axis& next = reduced.axes[1];
      runs = {std::min(left / inner.size,
                       next.size - position / inner.size % next.size),
              next.strides[operand_], inner.size * position_stride};
    }
    const Extent rows = {rows_, row_stride_, by_rows ? tile.stride : 1};

    const auto [outer, middle] = by_rows && runs.size > 1
                                     ? std::pair(rows, runs)
                                     : std::pair(runs, rows);
    std::byte* memory = data_ + reduced.Offset(position, operand_) * bytes_;
    std::byte* part =
        tile.data + (position - range.first) * position_stride * bytes_;
    for (int64_t i = 0; i < outer.size; ++i) {
      const Matrix far = {memory + i * outer.memory_stride * bytes_,
                          middle.memory_stride, along.memory_stride};
      const Matrix near = {part + i * outer.tile_stride * bytes_,
                           middle.tile_stride, along.tile_stride};
      copy(to_tile ? far : near, to_tile ? near : far, middle.size, along.size);
    }
    position += runs.size * along.size;
  }
}

}  // namespace treefold::cpu
