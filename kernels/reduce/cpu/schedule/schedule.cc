#include "kernels/reduce/cpu/schedule/schedule.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "kernels/reduce/cpu/schedule/operand_types.h"
#include "kernels/reduce/cpu/schedule/tuning.h"
#include "kernels/reduce/cpu/schedule/workspace.h"
#include "kernels/resources.h"

namespace treefold::cpu {
namespace {

// Each choice may read those that Make has already made.
class Scheduler {
 public:
  Scheduler(const ReducePlan& plan, const Footprint& footprint,
            Schedule& schedule)
      : plan_(plan),
        footprint_(footprint),
        length_(plan.row_length),
        along_(plan.reduced().inner()),
        schedule_(schedule) {}

  void Make(int max_threads, int64_t max_batch_rows) {
    ChooseAccess(plan_, footprint_, schedule_);
    schedule_.threads = ChooseThreads(max_threads);
    schedule_.batch_rows =
        std::min({across().size, max_batch_rows,
                  by_rows() ? RowsPerBatch() : ColumnsPerBatch()});
    if (schedule_.threads > 1) SplitForThreads();
    schedule_.batches_per_axis = CeilDiv(across().size, schedule_.batch_rows);
    if (schedule_.fold_has_tiles || schedule_.epilogue_has_tiles) {
      schedule_.tile_length = TileLength();
      if (schedule_.tile_length < length_) ChooseSlabs();
    }
    schedule_.fold_cuts =
        CutsFor(schedule_.fold_has_tiles, schedule_.folds_by_runs);
    schedule_.epilogue_cuts =
        CutsFor(schedule_.epilogue_has_tiles, schedule_.writes_by_runs);
    schedule_.term_store = ChooseTermStore();
    schedule_.ahead = ChooseLookahead();
    LayOutWorkspace(plan_, footprint_, schedule_);
  }

 private:
  const Axis& across() const { return plan_.kept().axes[schedule_.batch_axis]; }
  bool by_rows() const { return schedule_.by_rows(); }

  // The bytes in a row of accumulators. Capped, so that multiplying it by a
  // batch's rows cannot overflow.
  int64_t RowBytes() const {
    return std::clamp<int64_t>(length_, 1, kPageLength) *
           footprint_.accumulator_bytes();
  }
  int64_t ElementsIn(int64_t bytes) const {
    return bytes >> std::countr_zero<unsigned>(footprint_.element_bytes());
  }
  int64_t BatchBytes() const { return schedule_.batch_rows * RowBytes(); }
  // What a row keeps in cache between passes.
  int64_t HeldRowBytes() const { return RowBytes() * schedule_.reads.data; }

  // Whether threads that take whole rows idle for under a fifth of the time.
  bool RowsShareEvenly(int64_t threads) const {
    const int64_t rows = plan_.num_rows;
    return 4 * (CeilDiv(rows, threads) * threads - rows) < rows;
  }

  int ChooseThreads(int max_threads) const {
    // Work is counted in parts of this many elements, so that multiplying by
    // the cost cannot overflow.
    constexpr int64_t kPart = 1024;
    const int64_t parts =
        plan_.num_rows * std::max<int64_t>(length_, 1) / kPart;
    const auto repaid = [&](int64_t grain) {
      return static_cast<int>(std::clamp<int64_t>(
          parts * footprint_.cost / (grain / kPart), 1, max_threads));
    };
    // Threads that take whole rows have nothing to merge, so half the usual
    // work is enough for each.
    const int most = repaid(kGrain / 2);
    return most == 1 || (by_rows() && RowsShareEvenly(most)) ? most
                                                             : repaid(kGrain);
  }

  int64_t RowsPerBatch() const {
    if (across().size <= kMaxLanes && across().size * RowBytes() <= kL1Bytes) {
      return kMaxLanes;
    }
    if (footprint_.num_passes == 1) {  // Only a tile has to fit in cache.
      if (!schedule_.gathers) return kMaxBatchRows;
      const int64_t line = schedule_.folds_by_runs ? along_.size : length_;
      return std::min(
          BitFloor(ElementsIn(2 * kL1Bytes) / line / schedule_.reads.data),
          kMaxBatchRows);
    }
    const auto fitting = [&](int64_t bytes) {
      return std::min(BitFloor(bytes / HeldRowBytes()), kMaxBatchRows);
    };
    if (schedule_.runs.length != 0) {
      return std::max<int64_t>(fitting(kL2Bytes), kMaxLanes);
    }
    // With short runs, a batch needs many rows to amortise the calls that
    // gather their coefficients.
    if (schedule_.writes_by_runs &&
        footprint_.epilogue_reads.coefficients > 0 &&
        along_.size < kMaxBatchRows) {
      return fitting(2 * kL2Bytes);
    }
    // Prefer a batch that fits L1, but spill to L2 if that gives MapOut a full
    // vector of rows.
    return std::max({fitting(2 * kL1Bytes),
                     std::min<int64_t>(fitting(kL2Bytes / 2), kMaxLanes),
                     schedule_.rows_across_a_line});
  }

  int64_t ColumnsPerBatch() const {
    if (across().size <= kMinLineLength) return kMinLineLength;
    const auto fitting = [&](int64_t room, int64_t each) {
      return room / each / kLineStep * kLineStep;
    };
    int64_t most = kMaxLineBytes / footprint_.accumulator_bytes();
    const bool is_short = length_ < kSweepLines;
    if (schedule_.is_tiled() && schedule_.is_contiguous &&
        footprint_.num_passes == 1 && !is_short) {
      // Conversions take long lines, a few at a time.
      most = std::min(most, ElementsIn(kL1Bytes / 2));
    } else if (schedule_.is_tiled() || is_short) {
      const int64_t each =
          std::clamp<int64_t>(length_, 1, kPageLength) * schedule_.reads.data;
      most = std::clamp(fitting(ElementsIn(kL1Bytes), each), kMinLineLength,
                        kMaxBatchRows);
    } else if (footprint_.num_passes > 1 &&
               fitting(kL2Bytes, HeldRowBytes()) >= kMinLineLength) {
      most = std::min(most, fitting(kL2Bytes, HeldRowBytes()));
    }
    return RowsForBatches(CeilDiv(across().size, most));
  }

  int64_t RowsForBatches(int64_t count) const {
    return RoundUp(CeilDiv(across().size, count), by_rows() ? 1 : kLineStep);
  }

  // Shrinks the batches until every thread gets an even share, or else cuts the
  // rows into chunks.
  void SplitForThreads() {
    const int64_t threads = schedule_.threads;
    const int64_t parts = kPartsPerThread * threads;
    const int64_t per_axis = CeilDiv(across().size, schedule_.batch_rows);
    const int64_t batches = plan_.num_rows / across().size * per_axis;
    const bool all_equal = across().size % schedule_.batch_rows == 0;
    if (batches >= parts || (all_equal && batches % threads == 0)) return;

    const int64_t rows = RowsForBatches(CeilDiv(per_axis, threads) * threads);
    // Chunks keep the lines long, but the threads must then synchronise after
    // every pass.
    const int64_t shortest_line =
        (footprint_.num_passes > 1 ? 2 : 4) * kMinLineLength;
    const bool enough_rows =
        by_rows() ? RowsShareEvenly(threads) : rows >= shortest_line;
    const bool keeps_lanes_busy =
        schedule_.runs.length == 0 || rows >= kMaxLanes;
    if (keeps_lanes_busy && (enough_rows || length_ < parts * kSweepLines ||
                             schedule_.rows_across_a_line != 0)) {
      schedule_.batch_rows = std::min(schedule_.batch_rows, rows);
    } else {
      schedule_.chunk_length = BitFloor(length_ / parts);
      schedule_.num_chunks = CeilDiv(length_, schedule_.chunk_length);
    }
  }

  int64_t TileLength() const {
    if (length_ <= kSweepLines) return kSweepLines;
    if (schedule_.rows_across_a_line != 0) return 2 * BitFloor(length_);
    // Use a larger tile if later passes can reuse its contents, or if it must
    // hold all the interleaved runs that share a cache line.
    const bool transposes = FindInterleavedRuns(plan_, kInput).axis != 0;
    const int64_t bytes =
        footprint_.num_passes > 1 || transposes || !schedule_.is_tiled()
            ? kL2Bytes
            : 2 * kL1Bytes;
    const int64_t position_bytes =
        schedule_.batch_rows * footprint_.element_bytes() *
        (schedule_.is_tiled() ? schedule_.reads.data : 2);
    const int64_t fitting = std::min(
        bytes / position_bytes,
        kMaxTileBytes / PositionBytesOfAllTiles(plan_, footprint_, schedule_));
    return std::max<int64_t>(BitFloor(fitting), kSweepLines);
  }

  void ChooseSlabs() {
    const InterleavedRuns runs = FindInterleavedRuns(plan_, kInput);
    if (runs.axis == 0 || !by_rows() || schedule_.batch_rows > 1) return;
    const int64_t count = plan_.reduced().axes[runs.axis].size;
    const int64_t segment = ElementsIn(2 * kL1Bytes);
    const int64_t room =
        kMaxTileBytes / PositionBytesOfAllTiles(plan_, footprint_, schedule_) -
        segment;
    const int64_t fitting = room / runs.length;
    const int64_t cache_line = ElementsIn(kVectorBytes);
    // If only a few runs would be left after a cache line's worth, take them
    // all: a second slab would fetch the same cache lines again.
    const int64_t taken = count < 2 * cache_line && count <= fitting
                              ? count
                              : std::min(BitFloor(fitting), cache_line);
    if (taken < std::min<int64_t>(count, kLeastSquare)) return;
    // If a plain tile holds several slabs, it cuts too few of them in two for
    // slabs to be worth keeping.
    if (4 * taken * runs.length < schedule_.tile_length) return;
    schedule_.slabs = {taken * runs.length, count * runs.length};
    schedule_.tile_length = segment;
  }

  Cuts CutsFor(bool has_tiles, bool by_runs) const {
    const int64_t length = has_tiles ? schedule_.tile_length : kPageLength;
    return {length, by_runs ? along_.size : length};
  }

  TermStore ChooseTermStore() const {
    if (!footprint_.reuses_terms) return TermStore::kNowhere;
    const bool workspace_serves =
        schedule_.num_chunks == 0 &&
        BatchBytes() <= (schedule_.is_tiled() ? kL2Bytes : kMaxTermBytes);
    const bool output_serves =
        footprint_.element_bytes() == footprint_.accumulator_bytes() &&
        schedule_.has_lines[kFirstOutput] && IsUnbroken(plan_, kFirstOutput) &&
        BatchBytes() <= kL3Bytes;
    // Terms in the output need no extra cache, but its lines may be misaligned.
    // So small batches prefer the workspace.
    if (output_serves && (!workspace_serves || BatchBytes() > 4 * kL1Bytes)) {
      return TermStore::kOutput;
    }
    return workspace_serves ? TermStore::kWorkspace : TermStore::kNowhere;
  }

  // Sweeps of more lines touch the stack of states less often, which pays only
  // for input from main memory. Lines that map to one L1 set must not outnumber
  // its ways.
  int ChooseSweepLines() const {
    const bool in_cache = plan_.num_rows * length_ <= ElementsIn(2 * kL3Bytes);
    const bool collide =
        (along_.strides[kInput] & (ElementsIn(kL1WayBytes) - 1)) == 0;
    return in_cache || collide ? kSweepLines / 2 : kSweepLines;
  }

  Lookahead ChooseLookahead() const {
    if (schedule_.gathers) return {};
    const int lines = by_rows() ? kSweepLines : ChooseSweepLines();
    const bool beyond_l2 = plan_.num_rows * length_ > ElementsIn(4 * kL2Bytes);
    int64_t near = ElementsIn(kPrefetchBytes);
    if (!by_rows()) {
      // Prefetch the next sweep's lines if they fit in cache, and else further
      // along the current ones.
      const int64_t room = BatchBytes() > kL3Bytes ? kL2Bytes : kL1Bytes;
      const int64_t stride = along_.strides[kInput];
      const bool fits = stride > 0 && stride <= ElementsIn(room) / kSweepLines;
      near = fits ? std::max(near / 2, lines * stride) : near / kSweepLines;
    } else if (!beyond_l2) {
      near /= 4;
    } else if (footprint_.element_bytes() > 2) {
      near /= 2;  // Measured 7% faster; 16-bit sums were that much slower.
    }
    const bool next_stays = schedule_.batch_axis == 0 &&
                            schedule_.batch_rows < plan_.num_rows &&
                            BatchBytes() <= kMaxTermBytes;
    // Rows seldom start on a cache line, and a load that straddles two waits
    // for both.
    const bool is_worthwhile = beyond_l2 || plan_.num_rows > 1;
    return {
        near,
        next_stays ? plan_.kept().Offset(schedule_.batch_rows, kInput) : near,
        lines, is_worthwhile};
  }

  const ReducePlan& plan_;
  const Footprint& footprint_;
  int64_t length_;
  const Axis& along_;
  Schedule& schedule_;
};

// What the C API promises: 1% of the input, and a mebibyte for each thread.
bool ExceedsScratchLimit(const ReducePlan& plan, const Schedule& schedule) {
  const int element_bytes =
      std::min(Info(plan.inputs[kInput].dtype).bytes, Info(plan.dtype).bytes);
  const int64_t limit = plan.num_rows * plan.row_length / 100 * element_bytes +
                        (int64_t{schedule.threads} << 20);
  return std::cmp_greater(ScratchBytes(schedule) + kScratchAlignment, limit);
}

}  // namespace

Schedule MakeSchedule(const ReducePlan& plan, const Footprint& footprint,
                      int max_threads) {
  Schedule schedule = {};
  Scheduler(plan, footprint, schedule).Make(max_threads, plan.num_rows);
  // Wide batches of long columns can have too large a stack of states.
  while (!schedule.by_rows() && schedule.batch_rows > kMinLineLength &&
         ExceedsScratchLimit(plan, schedule)) {
    const int64_t fewer = RoundUp(schedule.batch_rows / 2, kLineStep);
    schedule = {};
    Scheduler(plan, footprint, schedule).Make(max_threads, fewer);
  }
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
