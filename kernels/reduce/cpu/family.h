// Hands the registry the kernels of a family of reducers. See kernels.bzl.

#ifndef TREEFOLD_KERNELS_CPU_FAMILY_H_
#define TREEFOLD_KERNELS_CPU_FAMILY_H_

#include <array>
#include <initializer_list>
#include <span>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/target_list.h"
#include "kernels/kernel.h"

namespace treefold::cpu {

// Each target's table of the family, in the order of target_list.h.
using Tables = std::array<std::span<const Routines>, kMaxTargets>;

// `passes` has an entry for each row of a table.
void AddKernels(const Tables& tables,
                std::initializer_list<std::span<const PassTraits>> passes,
                KernelList& list);

}  // namespace treefold::cpu

#define TREEFOLD_DECLARE_TABLE(target, runs, family) \
  namespace treefold::cpu::target {                  \
  extern const std::span<const Routines> family;     \
  }
#define TREEFOLD_NAME_TABLE(target, runs, family) cpu::target::family,

#define TREEFOLD_CPU_FAMILY(family, ...)                                     \
  TREEFOLD_FOR_EACH_TARGET(TREEFOLD_DECLARE_TABLE, family)                   \
  namespace treefold {                                                       \
  void AddCpu_##family(KernelList& list) {                                   \
    cpu::AddKernels({TREEFOLD_FOR_EACH_TARGET(TREEFOLD_NAME_TABLE, family)}, \
                    {__VA_ARGS__}, list);                                    \
  }                                                                          \
  }

#endif  // TREEFOLD_KERNELS_CPU_FAMILY_H_
