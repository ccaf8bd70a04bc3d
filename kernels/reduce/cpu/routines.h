// What the driver, which is compiled once, asks of the vector code in simd/,
// which is compiled for each target and element type.
//
// Reducers, states and epilogues are opaque here. Each is kept in arrays of
// vectors with one lane for each row, aligned to kVectorBytes.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_ROUTINES_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_ROUTINES_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/cpu/lines.h"
#include "kernels/math/elements.h"
#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/shard/pass_traits.h"
#include "ops/dtype.h"
#include "ops/limits.h"
#include "ops/result.h"

namespace treefold::cpu {

// A lane may have only 32 bits, so a position is split into a page of this
// length and an offset within it.
inline constexpr int kPageBits = 30;
inline constexpr int64_t kPageLength = int64_t{1} << kPageBits;
constexpr int64_t WithinPage(int64_t position) {
  return position & (kPageLength - 1);
}

// What lies contiguous in a panel's lines.
enum Layout : uint8_t {
  kRows,     // A line has consecutive elements of one row.
  kColumns,  // A line has one element of each row.
};

// Positions in a row.
struct Range {
  int64_t first;
  int64_t length;

  int64_t end() const { return first + length; }
  bool operator==(const Range&) const = default;
};

// A sweep reads up to this many lines of a kColumns panel together, from one
// end to the other.
inline constexpr int kSweepLines = 16;

// Prefetch distances, in elements ahead of the one being read.
struct Lookahead {
  int64_t near;  // To data that this pass will soon read.
  int64_t far;   // For a costly pass: to the next batch, if cache has room.
  int sweep_lines = kSweepLines;  // Or half as many.
  bool is_worthwhile = false;     // If not, prefetches may be left out.
};

// Unless `length` is 0, each row of a kRows panel lies in contiguous runs of
// this length, which start `stride` apart. A run fills at least one vector.
struct Runs {
  int64_t length;
  int64_t stride;
};

// A coefficient input, converted to accumulators. If it is constant along each
// line, a line holds only kMaxLanes copies of its value.
struct Coefficients {
  static constexpr int64_t kVaries = -1;

  Lines lines;
  int64_t offset_mask;  // 0 if it is constant, and else kVaries.
};

// What one call of a routine works on: the positions [first, first + length) of
// `rows` rows. Those positions are a subtree, and lie within one page.
struct Panel {
  int64_t rows;
  int64_t first;
  int64_t length;  // May be 0 in kColumns.
  Lines input;
  Lines terms;   // Unless null, the fold saves terms here for the epilogue.
  Lines output;  // For the epilogue.
  Lookahead ahead;
  Runs runs;      // Of the data, if Footprint::walks_runs.
  Lines partner;  // The second data input.
  std::array<Coefficients, kMaxCoefficients> coefficients;
};

// Where one result of some rows goes, side by side. Indices are int64.
struct Destination {
  std::byte* data;  // Null if the result is not wanted.
  bool is_narrow;   // If so it takes elements, and else accumulators.
};

// What a reducer's `row` is made from, for a batch.
struct RowFacts {
  int64_t rows;
  int64_t length;
  double parameter;
  // Arrays of vectors.
  std::array<const void*, kMaxRowInputs> inputs;
  const void* label_positions;  // Null if the call has no labels.
  const void* label_elements;
};

using Destinations = std::array<Destination, kNumRowResults>;

struct Pass {
  // Builds the reducers from the pass before. False if no row needs this one.
  bool (*start)(const void* priors, const void* prior_totals,
                const RowFacts& facts, void* reducers);

  // Indexed by Layout. `totals` is followed by scratch: see ArraysForFold.
  std::array<void (*)(const Panel&, const void* reducers, void* totals), 2>
      fold;

  void (*merge)(void* earlier, const void* later, int64_t rows);

  // Replaces `fold` and `merge` in a search for the lead. Panels come in order
  // from position 0. If a row's lead has reached the panel, this moves it past
  // the masked elements there. Returns the furthest lead, and at least the
  // panel's first position. If it returns 0, `leads` may be unwritten.
  std::array<int64_t (*)(const Panel&, const void* reducers, int64_t* leads), 2>
      advance_leads;

  // For the pass after that search: folds each row from its own lead. The panel
  // has whole rows, and no lead is past their end.
  std::array<void (*)(const Panel&, const void* reducers, const int64_t* leads,
                      void* totals),
             2>
      fold_from_leads;

  // Unless null, the pass of the reducer's Shortcut. `complete` turns its
  // totals into this pass's, or returns false if some row needs more.
  const Pass* shortcut;
  bool (*complete)(const void* reducers, void* totals, int64_t rows);

  Reads reads;
  bool keeps_terms;
  int reducer_fields;  // In vectors.
  int state_fields;

  bool finds_lead() const { return advance_leads[kRows] != nullptr; }
};

// The arrays of states that a fold may use, its totals included.
constexpr int ArraysForFold(Layout layout, int64_t length) {
  return layout == kRows
             ? 1
             : std::max<int>(4, std::bit_width(static_cast<uint64_t>(length)));
}

// All that scheduling knows of a reducer. It is the same on every target, so
// the target may change between sizing scratch and using it.
struct Footprint {
  DType element;
  int reducer_bytes;  // For each row: of the largest reducer or epilogue.
  int state_bytes;    // For each row: of the largest state.
  int num_passes;     // Folds that always run, plus any epilogue.
  int cost;           // Of all those, for an element.
  Reads fold_reads;
  Reads epilogue_reads;
  bool ignores_order;
  bool only_picks;  // Whether it has one pass, which is only_extremes.
  bool walks_runs;  // Whether every pass takes a panel with Runs.
  bool has_leads;   // Whether its last pass starts at each row's lead.
  bool writes_elements;
  bool reuses_terms;  // Whether the epilogue can read the last fold's terms.

  DType accumulator() const { return Info(element).accumulator; }
  int element_bytes() const { return Info(element).bytes; }
  int accumulator_bytes() const { return Info(accumulator()).bytes; }
};

// One reducer, for one element type, on one target.
struct Routines {
  std::string_view reducer;
  Footprint footprint;
  std::span<const Pass> passes;
  std::span<const PassTraits> pass_traits;  // For sharded calls.
  const CopyTable* copy_table;
  int lanes;  // The rows in a vector.

  // Calls MapOut. If the reducer writes elements, that fills `epilogues`.
  void (*finish)(const void* reducers, const void* totals,
                 const RowFacts& facts, const Destinations& destinations,
                 void* epilogues);

  // If it writes elements. Indexed by Layout.
  std::array<
      void (*)(const Panel&, const void* reducers, const void* epilogues), 2>
      epilogue;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_ROUTINES_H_
