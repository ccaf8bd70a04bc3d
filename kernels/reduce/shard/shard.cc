#include "kernels/reduce/shard/shard.h"

#include <algorithm>
#include <bit>

#include "kernels/plan/address.h"
#include "kernels/reduce/shard/pieces.h"

namespace treefold {
namespace {

size_t Aligned(size_t bytes) {
  return (bytes + kStateAlignment - 1) / kStateAlignment * kStateAlignment;
}

}  // namespace

StateLayout::StateLayout(const ReducePlan& plan,
                         std::span<const PassTraits> passes)
    : rows_(plan.num_rows), passes_(passes) {
  if (plan.labels() != 0) {
    label_bytes_ = Aligned(rows_ * Info(Info(plan.dtype).accumulator).bytes);
  }
}

size_t StateLayout::ArrayBytes(int pass) const {
  return Aligned(rows_ * traits(pass).state_bytes);
}

size_t StateLayout::TotalAt(int pass) const {
  size_t bytes = label_bytes_;
  for (int earlier = 0; earlier < pass; ++earlier) bytes += ArrayBytes(earlier);
  return bytes;
}

size_t StateLayout::PartialBytes(int pass, int64_t offset,
                                 int64_t length) const {
  const PassTraits& own = traits(pass);
  // The rows' leads, and so their pieces, are not known here.
  if (own.follows_lead) return PieceAt(pass, MaxPieces(length));
  int pieces = 0;
  ForEachPiece(offset, offset + length, own.needs_tree || own.finds_lead,
               [&](ShardPiece /*piece*/) { ++pieces; });
  return own.finds_lead ? GuessedPieceAt(pass, pieces) : PieceAt(pass, pieces);
}

int MaxPieces(int64_t length) {
  return 2 * static_cast<int>(std::bit_width(static_cast<uint64_t>(length)));
}

int MaxStackDepth(int64_t row_length, const PassTraits& pass) {
  return pass.needs_tree ? static_cast<int>(std::bit_width(
                               static_cast<uint64_t>(row_length)))
                         : 2;
}

ReducePlan PlanOfRange(const ReducePlan& plan, int64_t first, int64_t length) {
  ReducePlan part = plan;
  Axis& axis = part.axes[0];
  for (int i = 0; i < plan.num_inputs; ++i) {
    Input& input = part.inputs[i];
    if (input.is_absent || !IsForEachElement(input.role)) continue;
    input.data =
        MovedBy(input.data, first * axis.strides[i] * Info(input.dtype).bytes);
  }
  axis.size = std::max<int64_t>(length, 1);
  part.row_length = length;
  part.num_outputs = 0;
  return part;
}

}  // namespace treefold
