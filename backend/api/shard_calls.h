// Translates a treefold_shard for backend/runtime/shards.h.

#ifndef TREEFOLD_BACKEND_API_SHARD_CALLS_H_
#define TREEFOLD_BACKEND_API_SHARD_CALLS_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "backend/api/treefold.h"
#include "backend/runtime/runtime.h"

namespace treefold {

absl::Status InferSizes(const treefold_shard& step, const Call& call,
                        treefold_shard_sizes& sizes);

absl::StatusOr<size_t> ShardScratchBytes(const treefold_shard& step,
                                         const Call& call,
                                         const Resources& resources);

absl::Status RunShardStep(const treefold_shard& step, const Call& call,
                          const Resources& resources,
                          ScratchSource get_scratch);

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_API_SHARD_CALLS_H_
