#include "backend/api/shard_calls.h"

#include <cstddef>
#include <cstdint>

#include "backend/api/errors.h"
#include "backend/runtime/shards.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

static_assert(static_cast<int>(Shard::Step::kFold) == TREEFOLD_FOLD &&
              static_cast<int>(Shard::Step::kMerge) == TREEFOLD_MERGE &&
              static_cast<int>(Shard::Step::kFinish) == TREEFOLD_FINISH);

absl::StatusOr<Shard> ReadShard(const treefold_shard& shard) {
  TREEFOLD_RETURN_IF_ERROR(
      CheckRange("step", shard.step, TREEFOLD_FOLD, TREEFOLD_FINISH));
  TREEFOLD_RETURN_IF_ERROR(
      CheckRange("num_shards", shard.num_shards, 0, INT32_MAX));
  if (shard.num_shards > 0) {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(shard.lengths, "lengths"));
  }
  return Shard{
      .step = static_cast<Shard::Step>(shard.step),
      .pass = shard.pass,
      .offset = shard.offset,
      .row_length = shard.row_length,
      .lengths = {shard.lengths, static_cast<size_t>(shard.num_shards)},
      .partials = static_cast<std::byte*>(shard.partials),
      .partial_bytes = shard.partial_bytes,
      .totals = static_cast<std::byte*>(shard.totals),
      .totals_bytes = shard.totals_bytes};
}

}  // namespace

absl::Status InferSizes(const treefold_shard& step, const Call& call,
                        treefold_shard_sizes& sizes) {
  TREEFOLD_ASSIGN_OR_RETURN(shard, ReadShard(step));
  TREEFOLD_ASSIGN_OR_RETURN(found, SizesOf(call, shard));
  sizes = {found.num_passes, found.partial_bytes, found.totals_bytes};
  return absl::OkStatus();
}

absl::StatusOr<size_t> ShardScratchBytes(const treefold_shard& step,
                                         const Call& call,
                                         const Resources& resources) {
  TREEFOLD_ASSIGN_OR_RETURN(shard, ReadShard(step));
  return StepScratchBytes(call, shard, resources);
}

absl::Status RunShardStep(const treefold_shard& step, const Call& call,
                          const Resources& resources,
                          ScratchSource get_scratch) {
  TREEFOLD_ASSIGN_OR_RETURN(shard, ReadShard(step));
  TREEFOLD_ASSIGN_OR_RETURN(next_pass,
                            RunStep(call, shard, resources, get_scratch));
  if (step.step == TREEFOLD_MERGE && step.next_pass != nullptr) {
    *step.next_pass = next_pass;
  }
  return absl::OkStatus();
}

}  // namespace treefold
