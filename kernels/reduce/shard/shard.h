// A step of a reduction whose rows are cut into shards, for either device.
// treefold.h describes the steps.

#ifndef TREEFOLD_KERNELS_REDUCE_SHARD_SHARD_H_
#define TREEFOLD_KERNELS_REDUCE_SHARD_SHARD_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/reduce/plan/plan.h"
#include "kernels/reduce/shard/pass_traits.h"

namespace treefold {

struct Shard {
  enum class Step : uint8_t { kFold, kMerge, kFinish };

  Step step;
  int pass;
  int64_t offset;
  int64_t row_length;                // Of a whole row.
  std::span<const int64_t> lengths;  // Of every shard.
  std::byte* partials;
  size_t partial_bytes;
  std::byte* totals;
  size_t totals_bytes;
};

// Partials and totals are arrays with an entry for each row, one after another,
// each on a multiple of this many bytes.
inline constexpr int kStateAlignment = 8;

// Where those arrays lie. If the op has labels, the totals and the partials of
// pass 0 begin with the elements that they pick. Those are accumulators, and
// zero bits in a shard that lacks the element, so they merge by a bitwise or.
class StateLayout {
 public:
  StateLayout(const ReducePlan& plan, std::span<const PassTraits> passes);

  int num_passes() const { return static_cast<int>(passes_.size()); }
  const PassTraits& traits(int pass) const { return passes_[pass]; }

  // What a partial of this pass has of labels' elements.
  size_t LabelBytes(int pass) const { return pass == 0 ? label_bytes_ : 0; }
  size_t ArrayBytes(int pass) const;

  size_t TotalAt(int pass) const;
  size_t TotalsBytes() const { return TotalAt(num_passes()); }

  // The offset of a piece's array in a partial. Positions in its states count
  // from the piece's start.
  size_t PieceAt(int pass, int number) const {
    return LabelBytes(pass) + number * ArrayBytes(pass);
  }
  // The partial of a search for the lead has one piece. Then it has room for
  // the next pass's pieces, which the CPU folds on the guess that every lead is
  // 0. Where that holds, they save a round.
  size_t GuessedPieceAt(int pass, int number) const {
    return PieceAt(pass, 1) + number * ArrayBytes(pass + 1);
  }
  size_t PartialBytes(int pass, int64_t offset, int64_t length) const;

 private:
  int64_t rows_;
  std::span<const PassTraits> passes_;
  size_t label_bytes_ = 0;
};

// The most pieces that a shard of this length has, at any offset.
int MaxPieces(int64_t length);

// The most entries that a PieceStack has.
int MaxStackDepth(int64_t row_length, const PassTraits& pass);

// The same rows at positions [first, first + length), and with no outputs.
// `plan` has one reduced axis.
ReducePlan PlanOfRange(const ReducePlan& plan, int64_t first, int64_t length);

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_SHARD_SHARD_H_
