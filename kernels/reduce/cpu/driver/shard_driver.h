#ifndef TREEFOLD_KERNELS_CPU_SHARD_DRIVER_H_
#define TREEFOLD_KERNELS_CPU_SHARD_DRIVER_H_

#include <cstddef>
#include <span>

#include "kernels/cpu/routines.h"
#include "kernels/plan/plan.h"
#include "kernels/resources.h"
#include "kernels/shard/shard.h"

namespace treefold::cpu {

// A step of a sharded call, as a few jobs for the driver of whole ones.
struct ShardStep {
  const Plan& plan;
  const Shard& shard;
  const Routines& routines;
  StateLayout layout;
  const Workers& workers;
};

size_t ScratchBytes(const ShardStep& step);

// Returns what ShardKernel::Run does. To finish, the labels must be in range.
int Drive(const ShardStep& step, std::byte* scratch);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_SHARD_DRIVER_H_
