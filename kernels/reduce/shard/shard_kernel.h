#ifndef TREEFOLD_KERNELS_REDUCE_SHARD_SHARD_KERNEL_H_
#define TREEFOLD_KERNELS_REDUCE_SHARD_SHARD_KERNEL_H_

#include <cstddef>
#include <span>

#include "absl/status/statusor.h"
#include "kernels/kernel.h"
#include "kernels/reduce/plan/plan.h"
#include "kernels/reduce/shard/shard.h"

namespace treefold {

// As Kernel, for the steps of a sharded call whose whole rows are not empty.
// Plans come from MakeShardPlan, and have outputs only to finish.
class ShardKernel {
 public:
  virtual ~ShardKernel() = default;

  virtual std::span<const PassTraits> passes() const = 0;

  virtual absl::StatusOr<size_t> ScratchBytes(
      const ReducePlan& plan, const Shard& shard,
      const Resources& resources) const = 0;

  // After a merge, returns the next pass to run, or else the number of passes.
  virtual absl::StatusOr<int> Run(const ReducePlan& plan, const Shard& shard,
                                  const Resources& resources,
                                  AlignedScratch get_scratch) const = 0;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_SHARD_SHARD_KERNEL_H_
