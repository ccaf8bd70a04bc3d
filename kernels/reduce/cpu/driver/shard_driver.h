#ifndef TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_SHARD_DRIVER_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_SHARD_DRIVER_H_

#include <cstddef>
#include <span>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/plan/plan.h"
#include "kernels/reduce/shard/shard.h"
#include "kernels/resources.h"

namespace treefold::cpu {

// A step of a sharded call, as a few jobs for the driver of whole ones.
struct ShardStep {
  const ReducePlan& plan;
  const Shard& shard;
  const Routines& routines;
  StateLayout layout;
  const Workers& workers;
};

size_t ScratchBytes(const ShardStep& step);

// Returns what ShardKernel::Run does. To finish, the labels must be in range.
int Drive(const ShardStep& step, std::byte* scratch);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_SHARD_DRIVER_H_
