#include "kernels/reduce/cpu/driver/batch_worker.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/math/counter.h"
#include "kernels/reduce/cpu/driver/lead_groups.h"
#include "kernels/reduce/cpu/driver/operand.h"
#include "kernels/reduce/cpu/schedule/tuning.h"

namespace treefold::cpu {
namespace {

Range SegmentAt(int64_t first, int64_t end, Cuts cuts) {
  const int64_t within = first < cuts.run ? first : first % cuts.run;
  return {first, std::min({end - first, cuts.length, cuts.run - within})};
}

// Finds rows in arrays of structs. A struct is `fields` vectors, and a vector
// has a lane for each of `lanes` rows.
struct VectorArrays {
  // The byte offset of a row's first field. `lanes` is a power of two.
  int64_t Offset(int64_t row, int fields) const {
    return ((row & -lanes) * fields + (row & (lanes - 1))) * bytes;
  }

  void Copy(const std::byte* from, int64_t from_row, std::byte* to,
            int64_t to_row, int fields) const {
    from += Offset(from_row, fields);
    to += Offset(to_row, fields);
    for (int i = 0; i < fields; ++i) {
      const int64_t at = i * lanes * bytes;
      bytes == 4 ? std::memcpy(to + at, from + at, 4)
                 : std::memcpy(to + at, from + at, 8);
    }
  }

  int64_t lanes;
  int64_t bytes;
};

}  // namespace

Lines BatchWorker::GatherBySlabs(int operand, Range segment, int64_t end) {
  Range& held = held_[operand].range;
  const int64_t bytes = job_.routines.footprint.element_bytes();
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

[[gnu::flatten]] void BatchWorker::Read(Reads reads, Panel& panel,
                                        int64_t end) {
  const Range segment = {panel.first, panel.length};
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
    read(i, i == 0 ? panel.input : panel.partner);
  }
  for (int i = 0; i < reads.coefficients; ++i) {
    Coefficients& coefficients = panel.coefficients[i];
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
      schedule.by_rows() ? rows_before_ * schedule.terms_stride + segment.first
                         : segment.first * schedule.terms_stride + rows_before_;
  return {workspace_ + schedule.workspace.terms +
              offset * job_.routines.footprint.accumulator_bytes(),
          schedule.terms_stride};
}

[[gnu::always_inline]] inline Panel BatchWorker::PanelToFold(const Pass& pass,
                                                             Range segment,
                                                             int64_t end) {
  Panel panel = {.rows = batch_.rows,
                 .first = segment.first,
                 .length = segment.length,
                 .terms = pass.keeps_terms ? Terms(segment) : Lines(),
                 .ahead = job_.schedule.ahead,
                 .runs = job_.schedule.runs};
  if (segment.length > 0) Read(pass.reads, panel, end);
  return panel;
}

void BatchWorker::Fold(const Pass& pass, const void* reducers, Range range) {
  const Schedule& schedule = job_.schedule;
  const size_t step = schedule.totals_bytes;
  // Segments that follow runs are cut from the row's start. Those that are
  // subtrees are cut from the range's start.
  const int64_t origin = schedule.folds_by_runs ? 0 : range.first;
  int depth = 0;
  int64_t index = 0;
  int64_t first = range.first;
  do {  // Once even for an empty row, whose total is the identity.
    Range segment =
        SegmentAt(first - origin, range.end() - origin, schedule.fold_cuts);
    segment.first = first;
    const Panel panel = PanelToFold(pass, segment, range.end());
    pass.fold[segment.length > 0 ? schedule.layout : kColumns](
        panel, reducers, totals() + depth * step);
    first = segment.end();
    for (int carries = CarriesAt(index++, depth, first == range.end());
         carries > 0; --carries, --depth) {
      pass.merge(totals() + (depth - 1) * step, totals() + depth * step,
                 batch_.rows);
    }
    ++depth;
  } while (first < range.end());
}

int64_t BatchWorker::FindLeads(const Pass& pass, const void* reducers,
                               int64_t end) {
  const Schedule& schedule = job_.schedule;
  int64_t furthest = 0;
  for (int64_t first = 0; first < end && furthest == first;) {
    const Range segment = SegmentAt(first, end, schedule.fold_cuts);
    Panel panel = {
        .rows = batch_.rows, .first = first, .length = segment.length};
    Read(pass.reads, panel, end);
    furthest = pass.advance_leads[schedule.layout](panel, reducers, leads());
    first = segment.end();
  }
  return furthest;
}

void BatchWorker::ClearTerms(int64_t end) const {
  const Lines terms = Terms({0, end});
  if (terms.data == nullptr) return;
  const int64_t bytes = job_.routines.footprint.accumulator_bytes();
  const auto [lines, length] = job_.schedule.by_rows()
                                   ? std::pair(batch_.rows, end)
                                   : std::pair(end, batch_.rows);
  for (int64_t line = 0; line < lines; ++line) {
    std::memset(terms.data + line * terms.stride * bytes, 0, length * bytes);
  }
}

void BatchWorker::FoldFromLeads(const Pass& pass, const void* reducers) {
  const Schedule& schedule = job_.schedule;
  const int64_t length = job_.plan.row_length;
  const auto range_from = [&](int64_t lead) {
    return Range{lead, length - lead};
  };
  int64_t changes = 0;
  for (int64_t i = 1; i < batch_.rows; ++i)
    changes += leads()[i] != leads()[i - 1] ? 1 : 0;
  if (changes == 0) return Fold(pass, reducers, range_from(leads()[0]));

  // In kColumns, each change of lead costs another fold of a whole vector of
  // rows.
  const int64_t change_cost =
      kLeadGroupCost + (schedule.by_rows() ? 0 : job_.routines.lanes * length);
  if (length > schedule.fold_cuts.length ||
      changes * change_cost < batch_.rows * length) {
    return FoldInGroups(pass, reducers, leads(), range_from);
  }
  pass.fold_from_leads[schedule.layout](PanelToFold(pass, {0, length}, length),
                                        reducers, leads(), totals());
}

void BatchWorker::FoldInGroups(
    const Pass& pass, const void* reducers, const int64_t* leads,
    absl::FunctionRef<Range(int64_t lead)> range_from) {
  const VectorArrays arrays = {job_.routines.lanes,
                               job_.routines.footprint.accumulator_bytes()};
  std::byte* gathered = workspace_ + job_.schedule.workspace.lead_totals;
  ForEachLeadGroup(
      {leads, leads + batch_.rows}, job_.schedule.layout, arrays.lanes,
      [&](LeadGroup group) {
        BatchWorker part(
            job_,
            {batch_.first_row + group.first * job_.row_step(), group.rows},
            workspace_);
        part.rows_before_ = group.first;
        part.Fold(pass,
                  static_cast<const std::byte*>(reducers) +
                      arrays.Offset(group.first, pass.reducer_fields),
                  range_from(group.lead));
        for (int64_t i = 0; i < group.rows; ++i) {
          if (leads[group.first + i] != group.lead) continue;
          arrays.Copy(totals(), i, gathered, group.first + i,
                      pass.state_fields);
        }
      });
  std::memcpy(totals(), gathered, job_.schedule.totals_bytes);
  held_ = {};  // The parts have used the tiles.
}

void BatchWorker::RunEpilogue(const void* reducers, const void* epilogues,
                              Range range) {
  const Schedule& schedule = job_.schedule;
  const Operand output(job_, kFirstOutput, batch_);
  for (int64_t first = range.first; first < range.end();) {
    const Range segment = SegmentAt(first, range.end(), schedule.epilogue_cuts);
    const bool in_place = output.IsInPlace(segment);
    const Lines tile = {workspace_ + schedule.workspace.output_tile,
                        schedule.tile_stride};
    Panel panel = {.rows = batch_.rows,
                   .first = first,
                   .length = segment.length,
                   .terms = Terms(segment),
                   .output = in_place ? output.At(segment) : tile};
    Read(job_.routines.footprint.epilogue_reads, panel, range.end());
    job_.routines.epilogue[schedule.layout](panel, reducers, epilogues);
    if (!in_place) output.Scatter(segment, tile);
    first = segment.end();
  }
}

}  // namespace treefold::cpu
