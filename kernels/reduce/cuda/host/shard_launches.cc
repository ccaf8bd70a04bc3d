#include "kernels/reduce/cuda/host/shard_launches.h"

#include <algorithm>
#include <limits>
#include <span>

#include "kernels/reduce/cuda/host/arguments.h"
#include "ops/status_macros.h"

namespace treefold::cuda {

absl::StatusOr<size_t> ShardLaunches::ScratchBytes() const {
  if (shard_.step == Shard::Step::kFinish) return 0;
  if (shard_.step == Shard::Step::kMerge) {
    return MaxStackDepth(shard_.row_length, layout_.traits(shard_.pass)) *
           layout_.ArrayBytes(shard_.pass);
  }
  size_t bytes = 0;
  TREEFOLD_RETURN_IF_ERROR(
      ForEachPieceLaunch([&](ShardPiece /*piece*/, const ReducePlan& /*part*/,
                             const Launch& launch) {
        bytes = std::max(bytes, launch.partials_bytes);
        return absl::OkStatus();
      }));
  return bytes;
}

absl::Status ShardLaunches::EnqueueAll(void* scratch) const {
  if (shard_.step == Shard::Step::kFinish) return Finish();
  return shard_.step == Shard::Step::kMerge ? Merge(scratch) : Fold(scratch);
}

absl::Status ShardLaunches::ForEachPieceLaunch(
    absl::FunctionRef<absl::Status(ShardPiece, const ReducePlan&,
                                   const Launch&)>
        visit) const {
  absl::Status status;
  ForEachPiece(
      shard_.offset, shard_.offset + plan_.row_length,
      layout_.traits(shard_.pass).needs_tree, [&](ShardPiece piece) {
        if (!status.ok()) return;
        const ReducePlan part =
            PlanOfRange(plan_, piece.first - shard_.offset, piece.length);
        const absl::StatusOr<Launch> launch =
            launcher_.Choose(part, resources_.device_index, ChooseStagedLaunch);
        status = launch.ok() ? visit(piece, part, *launch) : launch.status();
      });
  return status;
}

Arguments ShardLaunches::ArgumentsFor(const ReducePlan& plan, int64_t offset,
                                      const Launch& launch,
                                      void* scratch) const {
  Arguments arguments = ArgumentsOf(plan, launch, scratch);
  arguments.stage =
      shard_.step == Shard::Step::kFinish ? layout_.num_passes() : shard_.pass;
  for (int pass = 0; pass < layout_.num_passes(); ++pass) {
    arguments.totals[pass] = shard_.totals + layout_.TotalAt(pass);
  }
  arguments.is_shard = true;
  arguments.whole_length = shard_.row_length;
  arguments.offset = offset;
  arguments.label_elements = shard_.totals;
  return arguments;
}

Arguments ShardLaunches::ThreadForEachRow(void* scratch) const {
  return ArgumentsFor(plan_, shard_.offset, ChooseRowsAlone(plan_), scratch);
}

absl::Status ShardLaunches::EnqueueForEachRow(const void* kernel,
                                              Arguments& arguments) const {
  return Enqueue(kernel, {arguments.launch.merge_blocks, kStripThreads, 1},
                 &arguments, resources_.stream);
}

absl::Status ShardLaunches::Fold(void* scratch) const {
  if (layout_.LabelBytes(shard_.pass) > 0) {
    Arguments arguments = ThreadForEachRow(shard_.partials);
    arguments.label_elements = nullptr;
    // The true length may not be known yet.
    arguments.whole_length = std::numeric_limits<int64_t>::max();
    TREEFOLD_RETURN_IF_ERROR(
        EnqueueForEachRow(launcher_.variant().pick_labels, arguments));
  }
  TREEFOLD_RETURN_IF_ERROR(ForEachPieceLaunch(
      [&](ShardPiece piece, const ReducePlan& part, const Launch& launch) {
        std::byte* const states =
            shard_.partials + layout_.PieceAt(shard_.pass, piece.number);
        // The partial states of a lone chunk are the piece's.
        const bool merges = launch.merge_site == MergeSite::kScratch;
        Arguments arguments =
            ArgumentsFor(part, piece.first, launch, merges ? scratch : states);
        arguments.totals[shard_.pass] = states;
        TREEFOLD_RETURN_IF_ERROR(
            launcher_.EnqueueReader(arguments, resources_.stream));
        return merges ? launcher_.EnqueueMerge(arguments, resources_.stream)
                      : absl::OkStatus();
      }));
  if (!layout_.traits(shard_.pass).follows_lead) return absl::OkStatus();
  Arguments arguments =
      ArgumentsFor(plan_, shard_.offset, {},
                   shard_.partials + layout_.PieceAt(shard_.pass, 0));
  arguments.gathered.array_bytes = layout_.ArrayBytes(shard_.pass);
  return launcher_.EnqueueLeadPieces(arguments, resources_.stream);
}

absl::Status ShardLaunches::Merge(void* scratch) const {
  Arguments arguments = ThreadForEachRow(scratch);
  Gathered& gathered = arguments.gathered;
  gathered = {.partials = shard_.partials,
              .partial_bytes = shard_.partial_bytes,
              .array_bytes = layout_.ArrayBytes(shard_.pass),
              .num_shards = std::ssize(shard_.lengths)};
  if (layout_.LabelBytes(shard_.pass) > 0) {
    TREEFOLD_RETURN_IF_ERROR(
        EnqueueForEachRow(launcher_.variant().merge_labels, arguments));
  }

  gathered.partials += layout_.PieceAt(shard_.pass, 0);
  int64_t first = 0;
  for (std::span<const int64_t> rest = shard_.lengths; !rest.empty();) {
    gathered.num_shards = std::min<int64_t>(std::ssize(rest), kShardsPerLaunch);
    gathered.first = first;
    for (int i = 0; i < gathered.num_shards; ++i) {
      gathered.lengths[i] = rest[i];
      first += rest[i];
    }
    TREEFOLD_RETURN_IF_ERROR(
        EnqueueForEachRow(launcher_.variant().merge_shards, arguments));
    gathered.partials += gathered.num_shards * shard_.partial_bytes;
    rest = rest.subspan(gathered.num_shards);
  }
  return absl::OkStatus();
}

absl::Status ShardLaunches::Finish() const {
  if (!launcher_.variant().workload.writes_elements) {
    Arguments arguments = ThreadForEachRow(nullptr);
    return launcher_.EnqueueMerge(arguments, resources_.stream);
  }
  TREEFOLD_ASSIGN_OR_RETURN(
      launch,
      launcher_.Choose(plan_, resources_.device_index, ChooseStagedLaunch));
  Arguments arguments = ArgumentsFor(plan_, shard_.offset, launch, nullptr);
  return launcher_.EnqueueReader(arguments, resources_.stream);
}

}  // namespace treefold::cuda
