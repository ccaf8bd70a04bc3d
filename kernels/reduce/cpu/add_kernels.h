// Hands the registry the kernels of some reducers. kernels.bzl writes the
// calls.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_ADD_KERNELS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_ADD_KERNELS_H_

#include "kernels/cpu/target_list.h"
#include "kernels/kernel.h"
#include "kernels/reduce/cpu/routines.h"

namespace treefold::cpu {

void AddReduceKernels(const Tables<Routines>& tables, KernelList& list);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_ADD_KERNELS_H_
