// What the driver, which is compiled once, asks of the vector code in simd/,
// which is compiled for each target and element type.
//
// Reducers, states and element maps are opaque here. Each is kept in arrays of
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
#include "ops/dtype.h"
#include "ops/limits.h"
#include "ops/result.h"

namespace treefold::cpu {

// Lanes count positions within a page of this length, as they may have 32 bits.
inline constexpr int kPageBits = 30;
inline constexpr int64_t kPageLength = int64_t{1} << kPageBits;
constexpr int64_t WithinPage(int64_t position) {
  return position & (kPageLength - 1);
}

// What lies contiguous in a block's lines.
enum Layout : uint8_t {
  kRows,     // A line is a run of one row.
  kColumns,  // A line has one element of each row.
};

// Positions in a row.
struct Range {
  int64_t first;
  int64_t length;

  int64_t end() const { return first + length; }
  bool operator==(const Range&) const = default;
};

// The most lines of a kColumns block that are read side by side.
inline constexpr int kSweepLines = 16;

// How to keep the input coming. Distances are from an element of the input to
// one that is worth prefetching.
struct Lookahead {
  int64_t near;  // Soon to be read by the same pass.
  int64_t far;   // For a costly pass: the next batch's, if it will keep.
  int sweep_lines = kSweepLines;  // Or half as many.
  bool is_worthwhile = false;     // If not, prefetches may be left out.
};

// How the lines of a kRows block are broken, unless `length` is 0. Runs fill at
// least a vector.
struct Runs {
  int64_t length;
  int64_t stride;
};

// Accumulators. One that is the same all along each line has only kMaxLanes
// copies there.
struct Coefficients {
  static constexpr int64_t kVaries = -1;

  Lines lines;
  int64_t offset_mask;  // 0 for such a one, and else kVaries.
};

// The same positions of some rows. They are a subtree, and lie within a page.
struct Block {
  int64_t rows;
  int64_t first;
  int64_t length;  // May be 0 in kColumns.
  Lines input;
  Lines terms;   // If not null, the reducer's terms: folds write and maps read.
  Lines output;  // For maps.
  Lookahead ahead;
  Runs runs;      // Of the data, if the Footprint allows.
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
  std::array<void (*)(const Block&, const void* reducers, void* totals), 2>
      fold;

  void (*merge)(void* earlier, const void* later, int64_t rows);

  // In place of those two, if the pass is a search for the lead. Blocks come in
  // order from position 0. Each moves a row's lead on over its masked elements,
  // if the lead has reached it. Returns the furthest that any was moved to, or
  // else the block's first position. If that is 0, it may have written nothing.
  std::array<int64_t (*)(const Block&, const void* reducers, int64_t* leads), 2>
      advance_leads;

  // If it follows that search. The block has whole rows, and no lead is past
  // them.
  std::array<void (*)(const Block&, const void* reducers, const int64_t* leads,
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
  int element_bytes;
  int accumulator_bytes;
  int reducer_bytes;  // For each row, in the pass that takes most; maps too.
  int state_bytes;    // Likewise.
  int num_passes;     // Folds that always run, and the map if there is one.
  int cost;           // Of all those, for an element.
  Reads fold_reads;
  Reads map_reads;
  bool ignores_order;
  bool only_picks;  // Whether its one pass stays packed.
  bool walks_runs;  // Whether every pass takes a block with Runs.
  bool has_leads;   // Whether its last pass starts at each row's lead.
  bool writes_elements;
  bool reuses_terms;  // Whether the map can read what the last fold kept.

  DType accumulator() const { return Info(element).accumulator; }
};

// One reducer, for one element type, on one target.
struct Routines {
  std::string_view reducer;
  Footprint footprint;
  std::span<const Pass> passes;
  const Movers* movers;
  int lanes;  // The rows in a vector.

  // Calls MapOut. If the reducer writes elements, that fills `maps`.
  void (*finish)(const void* reducers, const void* totals,
                 const RowFacts& facts, const Destinations& destinations,
                 void* maps);

  // If it writes elements. Indexed by Layout.
  std::array<void (*)(const Block&, const void* reducers, const void* maps), 2>
      map;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_ROUTINES_H_
