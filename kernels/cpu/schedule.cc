#include "kernels/cpu/schedule.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace treefold::cpu {
namespace {

// What stays in the first- and second-level caches of current cores, with room
// for as much again.
constexpr int64_t kL1Bytes = 16 << 10;
constexpr int64_t kL2Bytes = 256 << 10;

// Terms are kept up to this size. Past it, computing them again is quicker.
constexpr int64_t kMaxTermBytes = 704 << 10;

// Main memory's latency times one core's bandwidth.
constexpr int64_t kStreamLeadBytes = 8 << 10;

// Elements times cost: what repays handing work to another thread.
constexpr int64_t kGrain = 1 << 17;

// Lines long enough to stream from memory, with states that stay in cache.
constexpr int64_t kMaxLineBytes = 20 << 10;
// Narrower lines waste cache lines and loop overhead.
constexpr int64_t kMinColumns = 64;
// Enough to hide a call through Routines, even for the shortest rows.
constexpr int64_t kMaxBatchRows = 1024;
// Whole vectors of the smallest elements.
constexpr int64_t kLineStep = kVectorBytes / 2;

// So that threads end at about the same time.
constexpr int kPartsPerThread = 4;

int64_t CeilDiv(int64_t a, int64_t b) { return a <= b ? 1 : (a - 1) / b + 1; }
int64_t RoundUp(int64_t a, int64_t power_of_two) {
  return (a + power_of_two - 1) & -power_of_two;
}
int64_t BitFloor(int64_t a) {
  return static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(a, 1))));
}

class Scheduler {
 public:
  Scheduler(const Plan& plan, const Footprint& footprint)
      : plan_(plan),
        footprint_(footprint),
        length_(plan.row_length),
        run_rows_(plan.kept().inner().size) {}

  Schedule Make(int max_threads) {
    schedule_.layout = ChooseLayout();
    schedule_.threads = ChooseThreads(max_threads);
    schedule_.batch_rows =
        std::min(run_rows_, schedule_.layout == kRows ? RowsPerBatch()
                                                      : ColumnsPerBatch());
    if (schedule_.threads > 1) ShareOut();
    schedule_.segment_length = SegmentLength();
    schedule_.term_store = ChooseTermStore();
    schedule_.ahead = ChooseLookahead();
    LayOutWorkspace();
    return schedule_;
  }

 private:
  bool InPlace(int operand) const {
    return (plan_.reduced_rank == 1 || GoesRunByRun()) &&
           HasLines(plan_, schedule_.layout, operand);
  }
  // With no tree to keep to, each run of the innermost reduced axis is a
  // segment.
  bool GoesRunByRun() const {
    const int64_t run = plan_.reduced().inner().size;
    return footprint_.ignores_order && run >= kMinColumns && run < kPageLength;
  }
  bool Gathers() const { return !InPlace(kInput); }
  bool Scatters() const {
    return footprint_.writes_elements && !InPlace(kFirstOutput);
  }

  // Of accumulators. It saturates, so that it can be multiplied by a few rows.
  int64_t RowBytes() const {
    return std::clamp<int64_t>(length_, 1, kPageLength) *
           footprint_.accumulator_bytes;
  }

  Layout ChooseLayout() const {
    if (length_ == 0 || plan_.is_columns()) return kColumns;
    // Rows that would leave lanes idle are transposed, and folded side by side.
    const bool very_short =
        length_ * footprint_.accumulator_bytes < kVectorBytes;
    return very_short && run_rows_ >= kLineStep ? kColumns : kRows;
  }

  int ChooseThreads(int max_threads) const {
    const int64_t grains =
        plan_.num_rows * std::max<int64_t>(length_, 1) / (kGrain / kMaxLanes);
    return static_cast<int>(std::clamp<int64_t>(
        grains * footprint_.cost / kMaxLanes, 1, max_threads));
  }

  int64_t RowsPerBatch() const {
    if (footprint_.num_passes == 1 && !Gathers()) return kMaxBatchRows;
    if (run_rows_ <= kMaxLanes && run_rows_ * RowBytes() <= kL1Bytes)
      return run_rows_;
    // A vector's worth of rows share the work that is done once for each.
    const int64_t fitting = BitFloor(kL1Bytes / RowBytes());
    return fitting >= kMaxLanes || Gathers()
               ? std::min(fitting, kMaxBatchRows)
               : std::min<int64_t>(BitFloor(4 * kL1Bytes / RowBytes()),
                                   kMaxLanes);
  }

  int64_t ColumnsPerBatch() const {
    if (run_rows_ <= kMinColumns) return run_rows_;
    const auto fitting = [&](int64_t bytes) {
      return bytes / RowBytes() / kLineStep * kLineStep;
    };
    int64_t most = kMaxLineBytes / footprint_.accumulator_bytes;
    if (Gathers() || Scatters() || length_ < kMaxLanes) {
      most = std::clamp(fitting(kL1Bytes), kMinColumns, kMaxBatchRows);
    } else if (footprint_.num_passes > 1 && fitting(kL2Bytes) >= kMinColumns) {
      most = std::min(most, fitting(kL2Bytes));
    }
    return EvenBatches(CeilDiv(run_rows_, most));
  }

  int64_t EvenBatches(int64_t count) const {
    return RoundUp(CeilDiv(run_rows_, count),
                   schedule_.layout == kRows ? 1 : kLineStep);
  }

  // Makes batches smaller until they go round, or else cuts them into chunks.
  void ShareOut() {
    const int64_t threads = schedule_.threads;
    const int64_t runs = plan_.num_rows / run_rows_;
    const int64_t batches = CeilDiv(run_rows_, schedule_.batch_rows);
    if (runs * batches >= kPartsPerThread * threads ||
        (runs * batches % threads == 0 &&
         run_rows_ % schedule_.batch_rows == 0))
      return;

    const int64_t rows = EvenBatches(CeilDiv(batches, threads) * threads);
    const bool enough_rows =
        schedule_.layout == kRows
            ? plan_.num_rows >= kPartsPerThread * threads ||
                  plan_.num_rows % threads == 0
            : rows >= kPartsPerThread * kMinColumns;
    if (enough_rows || length_ < kPartsPerThread * kMaxLanes * threads) {
      schedule_.batch_rows = std::min(schedule_.batch_rows, rows);
    } else {
      schedule_.chunk_length = BitFloor(length_ / (kPartsPerThread * threads));
      schedule_.num_chunks = CeilDiv(length_, schedule_.chunk_length);
    }
  }

  int64_t SegmentLength() const {
    if (!Gathers() && !Scatters())
      return plan_.reduced_rank == 1 ? kPageLength
                                     : plan_.reduced().inner().size;
    // A tile is worth more if later passes find it filled, or if it takes a
    // cache line's worth of runs that lie side by side.
    const bool transposes =
        plan_.reduced_rank > 1 && plan_.reduced().axes[1].strides[kInput] == 1;
    const int64_t bytes =
        footprint_.num_passes > 1 || transposes ? kL2Bytes : 2 * kL1Bytes;
    if (length_ <= kMaxLanes) return kMaxLanes;
    return BitFloor(bytes /
                    (schedule_.batch_rows * footprint_.accumulator_bytes));
  }

  TermStore ChooseTermStore() const {
    if (!footprint_.reuses_terms) return TermStore::kNowhere;
    const int64_t bytes = schedule_.batch_rows * RowBytes();
    // Short lines share vectors, and loads would wait for their neighbours'
    // stores.
    const bool is_small = bytes <= 4 * kL1Bytes;
    if (footprint_.element_bytes == footprint_.accumulator_bytes &&
        !Scatters() && (!is_small || schedule_.num_chunks > 0)) {
      return bytes <= 8 * kMaxTermBytes ? TermStore::kOutput
                                        : TermStore::kNowhere;
    }
    const int64_t room = Gathers() || Scatters() ? kL2Bytes : kMaxTermBytes;
    return bytes <= room && schedule_.num_chunks == 0 ? TermStore::kWorkspace
                                                      : TermStore::kNowhere;
  }

  Lookahead ChooseLookahead() const {
    if (Gathers()) return {};
    int64_t near = kStreamLeadBytes / footprint_.element_bytes;
    if (schedule_.layout == kColumns) {
      // The next sweep if the cache has room for it, and else further along the
      // line.
      const int64_t stride = plan_.reduced().inner().strides[kInput];
      const bool fits = stride > 0 && stride <= kL1Bytes / kSweepLines /
                                                    footprint_.element_bytes;
      near = fits ? std::max(near, kSweepLines * stride) : near / kSweepLines;
    }
    const bool has_next = schedule_.batch_rows < plan_.num_rows &&
                          schedule_.batch_rows * RowBytes() <= kMaxTermBytes;
    return {near, has_next ? plan_.kept().Offset(schedule_.batch_rows, kInput)
                           : near};
  }

  // Narrow columns stay dense, to be read as one stream. Other lines are
  // aligned.
  int64_t StrideFor(int64_t length) const {
    if (schedule_.layout == kRows) return RoundUp(length, kMaxLanes);
    return schedule_.batch_rows < kMaxLanes
               ? schedule_.batch_rows
               : RoundUp(schedule_.batch_rows, kMaxLanes);
  }

  void LayOutWorkspace() {
    WorkspaceLayout& layout = schedule_.workspace;
    const auto take = [&](int64_t bytes) {
      return std::exchange(layout.size,
                           layout.size + RoundUp(bytes, kVectorBytes));
    };
    const auto elements = [&](int64_t stride, int64_t length) {
      return stride *
             (schedule_.layout == kRows ? schedule_.batch_rows : length);
    };
    const int64_t lanes = RoundUp(schedule_.batch_rows, kMaxLanes);
    const int64_t segment = std::min(length_, schedule_.segment_length);

    for (size_t& reducers : layout.reducers)
      reducers = take(lanes * footprint_.reducer_bytes);

    const int pending = std::bit_width(
        static_cast<uint64_t>(CeilDiv(length_, schedule_.segment_length)));
    schedule_.totals_bytes = lanes * footprint_.state_bytes;
    layout.totals = take((pending + ArraysForFold(schedule_.layout, segment)) *
                         static_cast<int64_t>(schedule_.totals_bytes));

    schedule_.tile_stride = StrideFor(segment);
    const int64_t tile_bytes =
        elements(schedule_.tile_stride, segment) * footprint_.element_bytes;
    layout.input_tile = take(Gathers() ? tile_bytes : 0);
    // Results for each row pass through it too, on their way to a strided
    // output.
    const int64_t result_bytes = lanes * static_cast<int64_t>(sizeof(int64_t));
    layout.output_tile = take(Scatters()                   ? tile_bytes
                              : footprint_.writes_elements ? 0
                                                           : result_bytes);

    if (schedule_.term_store == TermStore::kWorkspace) {
      schedule_.terms_stride = StrideFor(length_);
      layout.terms = take(elements(schedule_.terms_stride, length_) *
                          footprint_.accumulator_bytes);
    }
  }

  const Plan& plan_;
  const Footprint& footprint_;
  int64_t length_;
  int64_t run_rows_;  // The size of the innermost kept axis.
  Schedule schedule_ = {};
};

}  // namespace

Schedule MakeSchedule(const Plan& plan, const Footprint& footprint,
                      int max_threads) {
  return Scheduler(plan, footprint).Make(max_threads);
}

size_t ScratchBytes(const Schedule& schedule) {
  if (schedule.threads == 1 && schedule.workspace.size <= kStackWorkspaceBytes)
    return 0;
  return schedule.threads * schedule.workspace.size +
         schedule.num_chunks * schedule.totals_bytes;
}

}  // namespace treefold::cpu
