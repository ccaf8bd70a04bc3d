// Hands the registry the kernels of some maps. kernels.bzl writes the calls.

#ifndef TREEFOLD_KERNELS_MAP_CPU_ADD_KERNELS_H_
#define TREEFOLD_KERNELS_MAP_CPU_ADD_KERNELS_H_

#include "kernels/cpu/target_list.h"
#include "kernels/kernel.h"
#include "kernels/map/cpu/routine.h"

namespace treefold::cpu {

// Each function in the tables has a routine for the accumulator of its others.
void AddMapKernels(const Tables<MapRoutine>& tables, KernelList& list);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_MAP_CPU_ADD_KERNELS_H_
