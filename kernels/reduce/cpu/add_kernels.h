// Hands the registry the kernels of some reducers. kernels.bzl writes the
// calls.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_ADD_KERNELS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_ADD_KERNELS_H_

#include <initializer_list>
#include <span>

#include "kernels/cpu/target_list.h"
#include "kernels/kernel.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/shard/pass_traits.h"

namespace treefold::cpu {

// `passes` has an entry for each row of a table.
void AddReduceKernels(const Tables<Routines>& tables,
                      std::initializer_list<std::span<const PassTraits>> passes,
                      KernelList& list);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_ADD_KERNELS_H_
