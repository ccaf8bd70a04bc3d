// The life of a step of a sharded reduction. Each `call` has its whole_length,
// and has passed CheckCall.

#ifndef TREEFOLD_BACKEND_RUNTIME_SHARDS_H_
#define TREEFOLD_BACKEND_RUNTIME_SHARDS_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "backend/runtime/runtime.h"
#include "kernels/reduce/shard/shard.h"

namespace treefold {

struct ShardSizes {
  int num_passes;
  size_t partial_bytes;  // The most of this shard and of those in its lengths.
  size_t totals_bytes;
};

absl::StatusOr<ShardSizes> SizesOf(const Call& call, const Shard& shard);

// As Run. Only the last step has outputs. After a merge, returns the next pass
// that some row may need, or else the number of passes.
absl::StatusOr<int> RunStep(const Call& call, const Shard& shard,
                            const Resources& resources,
                            ScratchSource get_scratch);

absl::StatusOr<size_t> StepScratchBytes(const Call& call, const Shard& shard,
                                        const Resources& resources);

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_RUNTIME_SHARDS_H_
