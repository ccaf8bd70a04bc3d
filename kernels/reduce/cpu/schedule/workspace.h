#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_WORKSPACE_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_WORKSPACE_H_

#include <cstdint>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/schedule/schedule.h"
#include "kernels/reduce/plan/plan.h"

namespace treefold::cpu {

// What one position takes in all of the schedule's tiles; at least 1.
int64_t PositionBytesOfAllTiles(const ReducePlan& plan,
                                const Footprint& footprint,
                                const Schedule& schedule);

// Completes a schedule with its workspace, and the strides there.
void LayOutWorkspace(const ReducePlan& plan, const Footprint& footprint,
                     Schedule& schedule);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_WORKSPACE_H_
