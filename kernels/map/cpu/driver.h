#ifndef TREEFOLD_KERNELS_MAP_CPU_DRIVER_H_
#define TREEFOLD_KERNELS_MAP_CPU_DRIVER_H_

#include "kernels/map/cpu/routine.h"
#include "kernels/map/cpu/schedule.h"
#include "kernels/map/plan.h"
#include "kernels/resources.h"

namespace treefold::cpu {

// Runs the routine over every panel. It needs no scratch.
void DriveMap(const MapPlan& plan, const MapSchedule& schedule,
              const MapRoutine& routine, const Workers& workers);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_MAP_CPU_DRIVER_H_
