#include "kernels/cpu/batch_worker.h"

#include <algorithm>
#include <cstdint>

#include "kernels/cpu/counter.h"

namespace treefold::cpu {

BatchWorker::BatchWorker(const Job& job, Batch batch, std::byte* workspace)
    : job_(job),
      batch_(batch),
      workspace_(workspace),
      input_(job, kInput, batch) {}

Range BatchWorker::SegmentAt(int64_t first, int64_t end) const {
  const int64_t length = job_.schedule.segment_length;
  return {first, std::min(end - first,
                          length - (first < length ? first : first % length))};
}

Lines BatchWorker::Read(Range segment) {
  if (input_.IsInPlace(segment)) return input_.At(segment);
  const Lines tile = {workspace_ + job_.schedule.workspace.input_tile,
                      job_.schedule.tile_stride};
  if (gathered_ != segment.first) input_.Gather(segment, tile);
  gathered_ = segment.first;
  return tile;
}

Lines BatchWorker::Terms(Range segment) const {
  const Schedule& schedule = job_.schedule;
  if (schedule.term_store == TermStore::kNowhere) return {};
  if (schedule.term_store == TermStore::kOutput) {
    return Operand(job_, kFirstOutput, batch_).At(segment);
  }
  const int64_t offset =
      segment.first * (schedule.layout == kRows ? 1 : schedule.terms_stride);
  return {workspace_ + schedule.workspace.terms +
              offset * job_.routines.footprint.accumulator_bytes,
          schedule.terms_stride};
}

void BatchWorker::Fold(const Pass& pass, const void* reducers, Range range) {
  const size_t step = job_.schedule.totals_bytes;
  int depth = 0;
  int64_t index = 0;
  int64_t first = range.first;
  do {  // Once even for an empty row, whose total is the identity.
    const Range segment = SegmentAt(first, range.end());
    const Lines input = Read(segment);
    const bool is_last = &pass == &job_.routines.passes.back();
    const Block block = {batch_.rows,
                         first,
                         segment.length,
                         input,
                         is_last ? Terms(segment) : Lines(),
                         {},
                         job_.schedule.ahead,
                         job_.schedule.runs};
    pass.fold[job_.schedule.layout](block, reducers, totals() + depth * step);
    first = segment.end();
    for (int carries = CarriesAt(index++, depth, first == range.end());
         carries > 0; --carries, --depth) {
      pass.merge(totals() + (depth - 1) * step, totals() + depth * step,
                 batch_.rows);
    }
    ++depth;
  } while (first < range.end());
}

void BatchWorker::Map(const void* reducers, const void* maps, Range range) {
  const Schedule& schedule = job_.schedule;
  const Operand output(job_, kFirstOutput, batch_);
  for (int64_t first = range.first; first < range.end();) {
    const Range segment = SegmentAt(first, range.end());
    const bool in_place = output.IsInPlace(segment);
    const Lines tile = {workspace_ + schedule.workspace.output_tile,
                        schedule.tile_stride};
    const Block block = {batch_.rows,    first,
                         segment.length, Read(segment),
                         Terms(segment), in_place ? output.At(segment) : tile};
    job_.routines.map[schedule.layout](block, reducers, maps);
    if (!in_place) output.Scatter(segment, block.output);
    first = segment.end();
  }
}

void BatchWorker::Finish(const void* reducers) const {
  const Plan& plan = job_.plan;
  for (int i = 0; i < plan.num_outputs; ++i) {
    Output output = plan.outputs[i];
    const int bytes = Info(output.dtype).bytes;
    const int64_t stride = job_.batch_axis().strides[kFirstOutput + i];
    std::byte* first =
        static_cast<std::byte*>(output.data) +
        plan.kept().Offset(batch_.first_row, kFirstOutput + i) * bytes;
    std::byte* tile = workspace_ + job_.schedule.workspace.output_tile;
    output.data = stride == 1 ? first : tile;
    job_.routines.finish(reducers, totals(), batch_.rows, plan.row_length,
                         output);
    if (stride != 1) {
      job_.routines.CopyFor(bytes)({tile, 0, 1}, {first, 0, stride}, 1,
                                   batch_.rows);
    }
  }
}

}  // namespace treefold::cpu
