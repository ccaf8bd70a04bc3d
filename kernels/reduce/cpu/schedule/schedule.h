// How a call is cut up, as plain data.
//
// Rows go in batches, which make all their passes before the next begins. A
// batch's positions go in segments, and each is one Panel. Threads share out
// the batches or, if those are few, chunks of each batch's positions.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_SCHEDULE_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_SCHEDULE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/schedule/access.h"
#include "kernels/reduce/plan/plan.h"

namespace treefold::cpu {

// Where the last fold keeps its terms for the epilogue.
enum class TermStore : uint8_t { kNowhere, kOutput, kWorkspace };

// The parts of one thread's memory, as offsets in bytes.
struct WorkspaceLayout {
  size_t reducers[2];  // Passes alternate; the spare holds the epilogues.
  size_t totals;       // A stack of arrays.
  size_t input_tiles[kMaxDataInputs + kMaxCoefficients];
  size_t output_tile;
  size_t row_inputs;  // Arrays with a number for each row,
  size_t row_outputs;
  size_t row_array_bytes;  // of this size.
  size_t leads;            // An int64 for each row.
  size_t lead_totals;      // Collects the totals of LeadGroups.
  size_t terms;
  size_t size;
};

// A segment has at most `length` positions, and ends at any multiple of `run`.
struct Cuts {
  int64_t length;
  int64_t run;
};

// A slab is the interleaved runs that share cache lines, and is gathered in one
// transposition. A segment may end inside one, and the rest then stays in the
// tile for the next segment.
struct Slabs {
  int64_t length;  // In positions, or 0 if segments are gathered one by one.
  int64_t period;  // Of the runs' axis, where the last slab may be cut short.

  // Of the slab that holds `position`.
  int64_t End(int64_t position) const {
    const int64_t within = position % period;
    return position - within + std::min((within / length + 1) * length, period);
  }
};

struct Schedule : Access {
  int64_t batch_rows;  // At most.
  int64_t batches_per_axis;
  Cuts fold_cuts;  // Both the same power of two, unless folds_by_runs.
  Cuts epilogue_cuts;
  int64_t chunk_length;  // A power of two, or 0 if threads share out batches.
  int64_t num_chunks;
  int threads;
  TermStore term_store;

  Lookahead ahead;
  int64_t tile_length;  // The positions that a whole tile holds, beside a slab.
  Slabs slabs;
  int64_t tile_stride;  // In elements.
  int64_t terms_stride;
  size_t totals_bytes;  // Of one array of states.
  WorkspaceLayout workspace;
};

// A workspace this small is on the stack, if it is the only one.
inline constexpr size_t kStackWorkspaceBytes = 8192;

Schedule MakeSchedule(const ReducePlan& plan, const Footprint& footprint,
                      int max_threads);

// Each thread's workspace, and then each chunk's totals.
size_t ScratchBytes(const Schedule& schedule);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_SCHEDULE_H_
