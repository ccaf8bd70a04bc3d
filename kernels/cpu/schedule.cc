#include "kernels/cpu/schedule.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "kernels/cpu/forms.h"
#include "kernels/cpu/sizes.h"

namespace treefold::cpu {
namespace {

// What an operand needs of the workspace.
enum class Tile : uint8_t {
  kNone,
  kForEachRow,  // A coefficient that is constant along a segment.
  kWhole,
};

// Each choice may read those that Make has already made.
class Scheduler {
 public:
  Scheduler(const Plan& plan, const Footprint& footprint, Schedule& schedule)
      : plan_(plan),
        footprint_(footprint),
        reads_(footprint.map_reads.size() > footprint.fold_reads.size()
                   ? footprint.map_reads
                   : footprint.fold_reads),
        length_(plan.row_length),
        along_(plan.reduced().inner()),
        schedule_(schedule) {}

  void Make(int max_threads) {
    schedule_.batch_axis = ChooseBatchAxis();
    schedule_.layout = ChooseLayout();
    schedule_.threads = ChooseThreads(max_threads);
    FindLines();
    schedule_.runs = ChooseRuns();
    schedule_.map_cuts.run = ChooseMapRun();
    FindTiles();
    schedule_.batch_rows =
        std::min(across().size, by_rows() ? RowsPerBatch() : ColumnsPerBatch());
    if (schedule_.threads > 1) ShareOut();
    schedule_.batches_per_axis = CeilDiv(across().size, schedule_.batch_rows);
    schedule_.fold_cuts = ChooseFoldCuts();
    schedule_.map_cuts.length = map_has_tiles_ ? TileLength() : kPageLength;
    schedule_.term_store = ChooseTermStore();
    schedule_.ahead = ChooseLookahead();
    LayOutWorkspace();
  }

 private:
  const Axis& across() const { return plan_.kept().axes[schedule_.batch_axis]; }
  bool by_rows() const { return schedule_.layout == kRows; }
  bool tiled() const { return gathers_ || scatters_; }

  // Of accumulators. It saturates, so that it can be multiplied by a few rows.
  int64_t RowBytes() const {
    return std::clamp<int64_t>(length_, 1, kPageLength) *
           footprint_.accumulator_bytes;
  }
  int64_t ElementsIn(int64_t bytes) const {
    return bytes >> std::countr_zero<unsigned>(footprint_.element_bytes);
  }
  int64_t BatchBytes() const { return schedule_.batch_rows * RowBytes(); }
  // What a row keeps in cache between passes.
  int64_t HeldRowBytes() const { return RowBytes() * reads_.data; }
  bool IsUnbroken(int operand) const {
    return plan_.reduced_rank == 1 || UnbrokenLength(plan_, operand) == length_;
  }

  int ChooseBatchAxis() const {
    const Axis* kept = plan_.kept().axes;
    return plan_.kept_rank > 1 && kept[0].size * length_ < kMinBatchElements &&
                   kept[1].size >= kLineStep
               ? 1
               : 0;
  }

  // The rows whose runs fill a cache line between them.
  int64_t RowsAcrossALine() const {
    return CeilDiv(ElementsIn(kVectorBytes), plan_.reduced().axes[1].size);
  }

  // Whether a norm layer's runs lie side by side, as the channels of a group do
  // in a channels-last image. One transposition then serves every pass.
  bool TransposesWholeRows() const {
    if (footprint_.map_reads.coefficients == 0 || plan_.reduced_rank != 2)
      return false;
    const Axis& runs = plan_.reduced().axes[1];
    return runs.strides[kInput] == 1 && along_.size >= kMaxLanes &&
           across().strides[kInput] == runs.size &&
           length_ <= ElementsIn(kMaxTransposedBytes) / RowsAcrossALine();
  }

  Layout ChooseLayout() const {
    // Rows that would leave lanes idle are transposed, and folded side by side.
    const bool very_short =
        length_ <= kMaxInterleaved && across().size >= kLineStep;
    if (length_ == 0 || very_short) return kColumns;
    if (along_.strides[kInput] == 1 || TransposesWholeRows()) return kRows;
    const bool has_columns = across().strides[kInput] == 1 && across().size > 1;
    return has_columns || plan_.is_columns() ? kColumns : kRows;
  }

  int ChooseThreads(int max_threads) const {
    // Divided in two steps, so that neither overflow nor rounding matters.
    const int64_t parts = plan_.num_rows * std::max<int64_t>(length_, 1) / 1024;
    return static_cast<int>(std::clamp<int64_t>(
        parts * footprint_.cost / (kGrain / 1024), 1, max_threads));
  }

  void FindLines() {
    const Axis& line = by_rows() ? along_ : across();
    const auto find = [&](int operand) {
      const bool is_contiguous = line.strides[operand] == 1 || line.size == 1;
      schedule_.has_lines[operand] =
          is_contiguous && NeedsNoConversion(plan_, footprint_, operand);
      return is_contiguous;
    };
    only_converts_ = true;
    for (int i = 0; i < reads_.size(); ++i) {
      const bool is_contiguous = find(i);
      if (i < reads_.data) only_converts_ &= is_contiguous;
    }
    if (footprint_.writes_elements) only_converts_ &= find(kFirstOutput);
  }

  Runs ChooseRuns() const {
    if (!footprint_.walks_runs || !by_rows() || plan_.reduced_rank != 2 ||
        IsUnbroken(kInput) || along_.size < kMinRunLength ||
        across().size < kMaxLanes / 2) {
      return {};
    }
    const Axis& outer = plan_.reduced().axes[1];
    for (int i = 0; i < footprint_.fold_reads.size(); ++i) {
      const bool follows =
          i < footprint_.fold_reads.data
              ? schedule_.has_lines[i] &&
                    outer.strides[i] == outer.strides[kInput]
              : along_.strides[i] == 0 && outer.strides[i] == 0;
      if (!follows) return {};
    }
    return {along_.size, outer.strides[kInput]};
  }

  // Run by run, if that leaves the data and the output where they are.
  int64_t ChooseMapRun() const {
    const bool by_runs = footprint_.writes_elements && plan_.reduced_rank > 1 &&
                         along_.size < kPageLength &&
                         (schedule_.runs.length != 0 ||
                          (only_converts_ && along_.size >= kMinRunLength));
    return by_runs ? along_.size : kPageLength;
  }

  // With no tree to keep to, each run of the innermost reduced axis is a
  // segment.
  bool GoesRunByRun() const {
    return footprint_.ignores_order && plan_.reduced_rank > 1 &&
           along_.size >= kMinLineLength && along_.size < kPageLength;
  }

  Tile TileFor(int operand, bool by_runs) const {
    const bool is_unbroken = by_runs || IsUnbroken(operand);
    if (length_ == 0 || (schedule_.has_lines[operand] && is_unbroken)) {
      return Tile::kNone;
    }
    const bool is_coefficient =
        operand >= reads_.data && operand < kFirstOutput;
    return is_coefficient && is_unbroken && along_.strides[operand] == 0
               ? Tile::kForEachRow
               : Tile::kWhole;
  }

  void FindTiles() {
    const auto note = [&](int operand, bool by_runs, bool& has_tiles) {
      const Tile tile = TileFor(operand, by_runs);
      tiles_[operand] = std::max(tiles_[operand], tile);
      has_tiles |= tile == Tile::kWhole;
      return tile == Tile::kWhole;
    };
    const bool folds_by_runs = schedule_.runs.length != 0 || GoesRunByRun();
    for (int i = 0; i < footprint_.fold_reads.size(); ++i) {
      gathers_ |= note(i, folds_by_runs, fold_has_tiles_) && i < reads_.data;
    }
    if (!footprint_.writes_elements) return;
    const bool maps_by_runs = schedule_.map_cuts.run != kPageLength;
    for (int i = 0; i < footprint_.map_reads.size(); ++i) {
      gathers_ |= note(i, maps_by_runs, map_has_tiles_) && i < reads_.data;
    }
    scatters_ = note(kFirstOutput, maps_by_runs, map_has_tiles_);
  }

  int64_t RowsPerBatch() const {
    if (across().size <= kMaxLanes && across().size * RowBytes() <= kL1Bytes) {
      return kMaxLanes;
    }
    if (TransposesWholeRows()) {
      return std::max(RowsAcrossALine(),
                      std::min<int64_t>(BitFloor(kL2Bytes / 2 / HeldRowBytes()),
                                        kMaxLanes));
    }
    if (schedule_.runs.length != 0 && footprint_.num_passes > 1) {
      return std::clamp<int64_t>(BitFloor(kL2Bytes / HeldRowBytes()), kMaxLanes,
                                 kMaxBatchRows);
    }
    if (footprint_.num_passes == 1 && !gathers_) return kMaxBatchRows;
    if (footprint_.num_passes == 1) {  // Only the tile has to fit.
      const int64_t line =
          std::min(GoesRunByRun() ? along_.size : length_, kPageLength);
      return std::min(BitFloor(ElementsIn(2 * kL1Bytes) / (line * reads_.data)),
                      kMaxBatchRows);
    }
    const int64_t fitting =
        std::min(BitFloor(2 * kL1Bytes / HeldRowBytes()), kMaxBatchRows);
    if (fitting >= kMaxLanes) return fitting;
    // It is worth leaving that cache for more rows to share MapOut's vectors.
    return std::min<int64_t>(BitFloor(kL2Bytes / 2 / HeldRowBytes()),
                             kMaxLanes);
  }

  int64_t ColumnsPerBatch() const {
    if (across().size <= kMinLineLength) return kMinLineLength;
    const auto fitting = [&](int64_t bytes) {
      return bytes / HeldRowBytes() / kLineStep * kLineStep;
    };
    int64_t most = kMaxLineBytes / footprint_.accumulator_bytes;
    if (tiled() && only_converts_ && footprint_.num_passes == 1 &&
        length_ >= kSweepLines) {
      most = kL1Bytes / 2 /
             footprint_.element_bytes;  // Long lines, few at a time.
      most = std::min(most, kMaxLineBytes / footprint_.accumulator_bytes);
    } else if (tiled() || length_ < kSweepLines) {
      const int64_t in_tile =
          ElementsIn(kL1Bytes) / std::max<int64_t>(length_, 1) / reads_.data;
      most = std::clamp(in_tile / kLineStep * kLineStep, kMinLineLength,
                        kMaxBatchRows);
    } else if (footprint_.num_passes > 1 &&
               fitting(kL2Bytes) >= kMinLineLength) {
      most = std::min(most, fitting(kL2Bytes));
    }
    return RowsForBatches(CeilDiv(across().size, most));
  }

  int64_t RowsForBatches(int64_t count) const {
    return RoundUp(CeilDiv(across().size, count), by_rows() ? 1 : kLineStep);
  }

  // Makes batches smaller until they go round, or else cuts them into chunks.
  void ShareOut() {
    const int64_t threads = schedule_.threads;
    const int64_t parts = kPartsPerThread * threads;
    const int64_t per_axis = CeilDiv(across().size, schedule_.batch_rows);
    const int64_t batches = plan_.num_rows / across().size * per_axis;
    const bool all_equal = across().size % schedule_.batch_rows == 0;
    if (batches >= parts || (all_equal && batches % threads == 0)) return;

    const int64_t rows = RowsForBatches(CeilDiv(per_axis, threads) * threads);
    // Chunks keep lines long, but threads then meet after every pass.
    const int64_t shortest_line =
        (footprint_.num_passes > 1 ? 2 : 4) * kMinLineLength;
    const bool enough_rows =
        by_rows() ? plan_.num_rows >= parts || plan_.num_rows % threads == 0
                  : rows >= shortest_line;
    const bool keeps_lanes_busy =
        schedule_.runs.length == 0 || rows >= kMaxLanes;
    if (keeps_lanes_busy && (enough_rows || length_ < parts * kSweepLines ||
                             TransposesWholeRows())) {
      schedule_.batch_rows = std::min(schedule_.batch_rows, rows);
    } else {
      schedule_.chunk_length = BitFloor(length_ / parts);
      schedule_.num_chunks = CeilDiv(length_, schedule_.chunk_length);
    }
  }

  // The positions that a tile holds.
  int64_t TileLength() const {
    if (length_ <= kSweepLines) return kSweepLines;
    if (TransposesWholeRows()) return 2 * BitFloor(length_);
    // A tile is worth more if later passes find it filled, or if it takes a
    // cache line's worth of runs that lie side by side.
    const bool transposes =
        plan_.reduced_rank > 1 && plan_.reduced().axes[1].strides[kInput] == 1;
    const int64_t bytes = footprint_.num_passes > 1 || transposes || !tiled()
                              ? kL2Bytes
                              : 2 * kL1Bytes;
    const int64_t position_bytes = schedule_.batch_rows *
                                   footprint_.element_bytes *
                                   (tiled() ? reads_.data : 2);
    const int64_t fitting = std::min(bytes / position_bytes,
                                     kMaxTileBytes / PositionBytesOfAllTiles());
    return std::max<int64_t>(BitFloor(fitting), kSweepLines);
  }

  // At least 1. Beside columns, a coefficient takes a whole vector.
  int64_t PositionBytesOfAllTiles() const {
    const int64_t width = by_rows() ? schedule_.batch_rows : StrideFor(0);
    int64_t bytes = 1;
    for (int operand = 0; operand < kMaxOperands; ++operand) {
      if (tiles_[operand] == Tile::kNone) continue;
      const bool is_coefficient =
          operand >= reads_.data && operand < kFirstOutput;
      const int64_t least = is_coefficient && !by_rows() ? kMaxLanes : 1;
      bytes += std::max(width, least) *
               Info(WantedType(plan_, footprint_, operand)).bytes;
    }
    return bytes;
  }

  Cuts ChooseFoldCuts() const {
    const int64_t length = fold_has_tiles_ ? TileLength() : kPageLength;
    return {length, GoesRunByRun() ? along_.size : length};
  }

  TermStore ChooseTermStore() const {
    if (!footprint_.reuses_terms) return TermStore::kNowhere;
    const bool workspace_serves =
        schedule_.num_chunks == 0 &&
        BatchBytes() <= (tiled() ? kL2Bytes : kMaxTermBytes);
    const bool output_serves =
        footprint_.element_bytes == footprint_.accumulator_bytes &&
        TileFor(kFirstOutput, false) == Tile::kNone && BatchBytes() <= kL3Bytes;
    // The output takes no more cache, but its lines are not aligned.
    if (output_serves && (!workspace_serves || BatchBytes() > 4 * kL1Bytes)) {
      return TermStore::kOutput;
    }
    return workspace_serves ? TermStore::kWorkspace : TermStore::kNowhere;
  }

  // Long sweeps spare the stack of states, which only main memory repays. Lines
  // that share a set of the first cache must not outnumber its ways.
  int ChooseSweepLines() const {
    const bool in_cache = plan_.num_rows * length_ <= ElementsIn(2 * kL3Bytes);
    const bool collide =
        (along_.strides[kInput] & (ElementsIn(kL1WayBytes) - 1)) == 0;
    return in_cache || collide ? kSweepLines / 2 : kSweepLines;
  }

  Lookahead ChooseLookahead() const {
    if (gathers_) return {};
    const int lines = by_rows() ? kSweepLines : ChooseSweepLines();
    int64_t near = ElementsIn(kStreamLeadBytes);
    if (!by_rows()) {
      // The next sweep if a cache has room for it, and else further along the
      // line.
      const int64_t room = BatchBytes() > kL3Bytes ? kL2Bytes : kL1Bytes;
      const int64_t stride = along_.strides[kInput];
      const bool fits = stride > 0 && stride <= ElementsIn(room) / kSweepLines;
      near = fits ? std::max(near / 2, lines * stride) : near / kSweepLines;
    } else if (footprint_.element_bytes > 2) {
      near /= 2;  // Measured 7% faster; 16-bit sums were that much slower.
    }
    const bool beyond_l2 = plan_.num_rows * length_ > ElementsIn(4 * kL2Bytes);
    const bool next_stays = schedule_.batch_axis == 0 &&
                            schedule_.batch_rows < plan_.num_rows &&
                            BatchBytes() <= kMaxTermBytes;
    return {
        near,
        next_stays ? plan_.kept().Offset(schedule_.batch_rows, kInput) : near,
        lines, beyond_l2};
  }

  // Narrow columns stay dense, to be read as one stream, and so do rows that
  // can be converted or transposed as one. Other lines are aligned.
  int64_t StrideFor(int64_t length) const {
    if (by_rows() && gathers_ &&
        (only_converts_ ? length_ < 2 * kMinLineLength
                        : TransposesWholeRows())) {
      return length;
    }
    if (!by_rows() && schedule_.batch_rows < kMaxLanes) {
      return schedule_.batch_rows;
    }
    return RoundUp(by_rows() ? length : schedule_.batch_rows, kMaxLanes);
  }

  int64_t ElementsFor(int64_t length) const {
    return StrideFor(length) * (by_rows() ? schedule_.batch_rows : length);
  }

  void LayOutWorkspace() {
    WorkspaceLayout& layout = schedule_.workspace;
    const auto take = [&](int64_t bytes) {
      return std::exchange(layout.size,
                           layout.size + RoundUp(bytes, kVectorBytes));
    };
    const int64_t lanes = RoundUp(schedule_.batch_rows, kMaxLanes);
    const int64_t longest =
        std::min(schedule_.fold_cuts.length, schedule_.fold_cuts.run);
    const int64_t segment = std::min(length_, longest);

    for (size_t& reducers : layout.reducers) {
      reducers = take(lanes * footprint_.reducer_bytes);
    }

    // At most twice as many, where a run is cut unevenly.
    const auto segments =
        static_cast<uint64_t>(2 * CeilDiv(length_, longest) - 1);
    const int arrays = static_cast<int>(std::bit_width(segments)) +
                       ArraysForFold(schedule_.layout, segment);
    schedule_.totals_bytes = lanes * footprint_.state_bytes;
    layout.totals = take(arrays * lanes * footprint_.state_bytes);

    const int64_t tile_length =
        std::min(length_, fold_has_tiles_ || map_has_tiles_ ? TileLength() : 0);
    schedule_.tile_stride = StrideFor(tile_length);
    const auto take_tile = [&](int operand) {
      if (tiles_[operand] == Tile::kNone) return take(0);
      int64_t elements =
          tiles_[operand] == Tile::kWhole ? ElementsFor(tile_length) : 0;
      if (operand >= reads_.data && operand < kFirstOutput) {
        const int64_t lines = by_rows() ? schedule_.batch_rows : tile_length;
        elements = std::max({elements, lines * kMaxLanes, lanes});
      }
      return take(elements *
                  Info(WantedType(plan_, footprint_, operand)).bytes);
    };
    for (int i = 0; i < reads_.size(); ++i)
      layout.input_tiles[i] = take_tile(i);
    layout.output_tile = take_tile(kFirstOutput);

    // A label takes two arrays.
    const int64_t array_bytes = lanes * Info(DType::kInt64).bytes;
    const int row_inputs = plan_.num_inputs - reads_.size();
    layout.row_array_bytes = array_bytes;
    layout.row_inputs =
        take(row_inputs == 0 ? 0 : (row_inputs + 1) * array_bytes);
    layout.row_outputs = take(plan_.num_outputs * array_bytes);
    if (schedule_.term_store == TermStore::kWorkspace) {
      schedule_.terms_stride = StrideFor(length_);
      layout.terms = take(ElementsFor(length_) * footprint_.accumulator_bytes);
    }
  }

  const Plan& plan_;
  const Footprint& footprint_;
  Reads reads_;  // By the folds or the map.
  int64_t length_;
  const Axis& along_;
  Schedule& schedule_;
  Tile tiles_[kMaxOperands] = {};
  bool fold_has_tiles_ = false;  // Whole ones.
  bool map_has_tiles_ = false;
  bool only_converts_ =
      false;  // Whether the data's and the output's lines are contiguous.
  bool gathers_ = false;  // Data.
  bool scatters_ = false;
};

}  // namespace

Schedule MakeSchedule(const Plan& plan, const Footprint& footprint,
                      int max_threads) {
  Schedule schedule = {};
  Scheduler(plan, footprint, schedule).Make(max_threads);
  return schedule;
}

size_t ScratchBytes(const Schedule& schedule) {
  if (schedule.threads == 1 &&
      schedule.workspace.size <= kStackWorkspaceBytes) {
    return 0;
  }
  return schedule.threads * schedule.workspace.size +
         schedule.num_chunks * schedule.totals_bytes;
}

}  // namespace treefold::cpu
