#include "kernels/cpu/batch_worker.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/cpu/counter.h"
#include "kernels/cpu/operand.h"

namespace treefold::cpu {
namespace {

Range SegmentAt(int64_t first, int64_t end, Cuts cuts) {
  const int64_t within = first < cuts.run ? first : first % cuts.run;
  return {first, std::min({end - first, cuts.length, cuts.run - within})};
}

}  // namespace

Lines BatchWorker::GatherBySlabs(int operand, Range segment, int64_t end) {
  Range& held = held_[operand].range;
  const int64_t bytes = job_.routines.footprint.element_bytes;
  std::byte* tile = workspace_ + job_.schedule.workspace.input_tiles[operand];
  if (segment.first < held.first || segment.first >= held.end()) {
    held = {segment.first, 0};
  }
  std::byte* first = tile + (segment.first - held.first) * bytes;
  if (segment.end() <= held.end()) return {first};

  const int64_t kept = held.end() - segment.first;
  std::memmove(tile, first, kept * bytes);
  end = std::min(end, job_.schedule.slabs.End(segment.end() - 1));
  Operand(job_, operand, batch_)
      .Gather({held.end(), end - held.end()}, tile + kept * bytes);
  held = {segment.first, end - segment.first};
  return {tile};
}

[[gnu::noinline]] Coefficients BatchWorker::Gather(int operand, Range segment,
                                                   int64_t end) {
  const bool is_data = job_.plan.inputs[operand].role == Role::kData;
  if (is_data && job_.schedule.slabs.length != 0) {
    return {GatherBySlabs(operand, segment, end)};
  }
  Held& held = held_[operand];
  if (held.range == segment) return held.lines;
  const Operand input(job_, operand, batch_);
  std::byte* tile = workspace_ + job_.schedule.workspace.input_tiles[operand];
  held.range = segment;
  if (is_data) {
    held.lines.lines = input.Gather(segment, tile);
  } else {
    held.lines = input.GatherCoefficients(segment, tile);
  }
  return held.lines;
}

[[gnu::flatten]] void BatchWorker::Read(Reads reads, Block& block,
                                        int64_t end) {
  const Range segment = {block.first, block.length};
  const auto read = [&](int operand, Lines& lines) {
    const Operand input(job_, operand, batch_);
    if (input.IsInPlace(segment)) {
      lines = input.At(segment);
      return Coefficients::kVaries;
    }
    const Coefficients gathered = Gather(operand, segment, end);
    lines = gathered.lines;
    return gathered.offset_mask;
  };
  for (int i = 0; i < reads.data; ++i) {
    read(i, i == 0 ? block.input : block.partner);
  }
  for (int i = 0; i < reads.coefficients; ++i) {
    Coefficients& coefficients = block.coefficients[i];
    coefficients.offset_mask = read(reads.data + i, coefficients.lines);
  }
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
  const Schedule& schedule = job_.schedule;
  const size_t step = schedule.totals_bytes;
  const bool is_last = &pass == &job_.routines.passes.back();
  int depth = 0;
  int64_t index = 0;
  int64_t first = range.first;
  do {  // Once even for an empty row, whose total is the identity.
    const Range segment = SegmentAt(first, range.end(), schedule.fold_cuts);
    Block block = {.rows = batch_.rows,
                   .first = first,
                   .length = segment.length,
                   .terms = is_last ? Terms(segment) : Lines(),
                   .ahead = schedule.ahead,
                   .runs = schedule.runs};
    if (segment.length > 0) {
      Read(job_.routines.footprint.fold_reads, block, range.end());
    }
    pass.fold[schedule.layout](block, reducers, totals() + depth * step);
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
    const Range segment = SegmentAt(first, range.end(), schedule.map_cuts);
    const bool in_place = output.IsInPlace(segment);
    const Lines tile = {workspace_ + schedule.workspace.output_tile,
                        schedule.tile_stride};
    Block block = {.rows = batch_.rows,
                   .first = first,
                   .length = segment.length,
                   .terms = Terms(segment),
                   .output = in_place ? output.At(segment) : tile};
    Read(job_.routines.footprint.map_reads, block, range.end());
    job_.routines.map[schedule.layout](block, reducers, maps);
    if (!in_place) output.Scatter(segment, tile);
    first = segment.end();
  }
}

}  // namespace treefold::cpu
