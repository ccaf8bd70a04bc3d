#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_HOST_SHARD_LAUNCHES_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_HOST_SHARD_LAUNCHES_H_

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/reduce/cuda/host/launcher.h"
#include "kernels/reduce/shard/pieces.h"
#include "kernels/reduce/shard/shard.h"
#include "kernels/resources.h"

namespace treefold::cuda {

// The launches of a step of a sharded call. To fold a piece or to finish is one
// stage of a whole call's kernels, with the merged totals as its earlier ones.
class ShardLaunches {
 public:
  ShardLaunches(const Launcher& launcher, const ReducePlan& plan,
                const Shard& shard, const Resources& resources)
      : launcher_(launcher),
        plan_(plan),
        shard_(shard),
        resources_(resources),
        layout_(plan, launcher.variant().passes) {}

  absl::StatusOr<size_t> ScratchBytes() const;

  // On the current device.
  absl::Status EnqueueAll(void* scratch) const;

 private:
  absl::Status ForEachPieceLaunch(
      absl::FunctionRef<absl::Status(ShardPiece, const ReducePlan&,
                                     const Launch&)>
          visit) const;

  // Of `plan`, which starts at `offset` in the whole row.
  Arguments ArgumentsFor(const ReducePlan& plan, int64_t offset,
                         const Launch& launch, void* scratch) const;
  Arguments ThreadForEachRow(void* scratch) const;
  absl::Status EnqueueForEachRow(const void* kernel,
                                 Arguments& arguments) const;

  absl::Status Fold(void* scratch) const;
  absl::Status Merge(void* scratch) const;
  absl::Status Finish() const;

  const Launcher& launcher_;
  const ReducePlan& plan_;
  const Shard& shard_;
  const Resources& resources_;
  StateLayout layout_;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_HOST_SHARD_LAUNCHES_H_
