#include "kernels/reduce/cpu/schedule/access.h"

#include <algorithm>
#include <cstdint>

#include "kernels/reduce/cpu/schedule/operand_types.h"
#include "kernels/reduce/cpu/schedule/tuning.h"

namespace treefold::cpu {
namespace {

// Each choice may read those that Choose has already made.
class Chooser {
 public:
  Chooser(const ReducePlan& plan, const Footprint& footprint, Access& access)
      : plan_(plan),
        footprint_(footprint),
        along_(plan.reduced().inner()),
        access_(access) {}

  void Choose() {
    access_.reads =
        footprint_.epilogue_reads.size() > footprint_.fold_reads.size()
            ? footprint_.epilogue_reads
            : footprint_.fold_reads;
    access_.batch_axis = BatchAxis();
    access_.rows_across_a_line = RowsAcrossALine();
    access_.layout = ChooseLayout();
    FindLines();
    if (plan_.reduced_rank > 1) ChooseRuns();
    if (plan_.row_length > 0) FindTiles();
  }

 private:
  const Axis& across() const { return plan_.kept().axes[access_.batch_axis]; }
  const Axis& outer() const { return plan_.reduced().axes[1]; }

  int BatchAxis() const {
    const Axis* kept = plan_.kept().axes;
    return plan_.kept_rank > 1 &&
                   kept[0].size * plan_.row_length < kMinBatchElements &&
                   kept[1].size >= kLineStep
               ? 1
               : 0;
  }

  int64_t RowsAcrossALine() const {
    if (footprint_.epilogue_reads.coefficients == 0 ||
        plan_.reduced_rank != 2 || outer().strides[kInput] != 1 ||
        along_.size < kMaxLanes || across().strides[kInput] != outer().size) {
      return 0;
    }
    const int64_t rows =
        CeilDiv(kVectorBytes / footprint_.element_bytes(), outer().size);
    const int64_t most = kMaxTransposedBytes / footprint_.accumulator_bytes();
    return plan_.row_length <= most / rows ? rows : 0;
  }

  Layout ChooseLayout() const {
    // Rows that would leave lanes idle are transposed, and folded side by side.
    // Picks may overlap their loads, so one vector's worth is enough for them.
    const bool very_short =
        plan_.row_length <= kMaxInterleaved && across().size >= kLineStep &&
        !(footprint_.only_picks &&
          plan_.row_length * footprint_.accumulator_bytes() >= kVectorBytes);
    if (plan_.row_length == 0 || very_short) return kColumns;
    if (along_.strides[kInput] == 1 || access_.rows_across_a_line != 0) {
      return kRows;
    }
    const bool has_columns = across().strides[kInput] == 1 && across().size > 1;
    if (has_columns) return kColumns;
    const InterleavedRuns runs = FindInterleavedRuns(plan_, kInput);
    const bool transposes = runs.axis != 0 && along_.size >= kMaxLanes / 2;
    return plan_.is_columns() && !transposes ? kColumns : kRows;
  }

  void FindLines() {
    const Axis& line = access_.by_rows() ? along_ : across();
    const auto find = [&](int operand) {
      const bool is_contiguous = line.strides[operand] == 1 || line.size == 1;
      access_.has_lines[operand] =
          is_contiguous && NeedsNoConversion(plan_, footprint_, operand);
      access_.is_contiguous &= is_contiguous || access_.is_coefficient(operand);
    };
    access_.is_contiguous = true;
    for (int i = 0; i < access_.reads.size(); ++i) find(i);
    if (footprint_.writes_elements) find(kFirstOutput);
  }

  // Whether folds can keep to the tree and still read each run in place.
  bool WalksRuns() const {
    if (!footprint_.walks_runs || !access_.by_rows() ||
        plan_.reduced_rank != 2 || IsUnbroken(plan_, kInput) ||
        along_.size < kMinRunLength || across().size < kMaxLanes / 2) {
      return false;
    }
    for (int i = 0; i < footprint_.fold_reads.size(); ++i) {
      const bool follows =
          access_.is_coefficient(i)
              ? along_.strides[i] == 0 && outer().strides[i] == 0
              : access_.has_lines[i] &&
                    outer().strides[i] == outer().strides[kInput];
      if (!follows) return false;
    }
    return true;
  }

  void ChooseRuns() {
    if (along_.size >= kPageLength) return;
    if (WalksRuns()) access_.runs = {along_.size, outer().strides[kInput]};
    access_.folds_by_runs =
        footprint_.ignores_order && along_.size >= kMinLineLength;
    access_.writes_by_runs =
        access_.runs.length != 0 ||
        (access_.is_contiguous && along_.size >= kMinRunLength);
  }

  // Whether the operand needs a whole tile.
  bool NoteTile(int operand, bool by_runs) {
    const bool is_unbroken = by_runs || IsUnbroken(plan_, operand);
    if (access_.has_lines[operand] && is_unbroken) return false;
    const bool is_constant = access_.is_coefficient(operand) && is_unbroken &&
                             along_.strides[operand] == 0;
    access_.tiles[operand] = std::max(
        access_.tiles[operand], is_constant ? Tile::kForEachRow : Tile::kWhole);
    access_.gathers |= operand < access_.reads.data;
    return !is_constant;
  }

  void FindTiles() {
    for (int i = 0; i < footprint_.fold_reads.size(); ++i) {
      access_.fold_has_tiles |=
          NoteTile(i, access_.folds_by_runs || access_.runs.length != 0);
    }
    if (!footprint_.writes_elements) return;
    access_.scatters = NoteTile(kFirstOutput, access_.writes_by_runs);
    access_.epilogue_has_tiles = access_.scatters;
    for (int i = 0; i < footprint_.epilogue_reads.size(); ++i) {
      access_.epilogue_has_tiles |= NoteTile(i, access_.writes_by_runs);
    }
  }

  const ReducePlan& plan_;
  const Footprint& footprint_;
  const Axis& along_;
  Access& access_;
};

}  // namespace

void ChooseAccess(const ReducePlan& plan, const Footprint& footprint,
                  Access& access) {
  Chooser(plan, footprint, access).Choose();
}

}  // namespace treefold::cpu
