// The targets that this architecture has, best first, as in targets.bzl.

#ifndef TREEFOLD_KERNELS_CPU_TARGET_LIST_H_
#define TREEFOLD_KERNELS_CPU_TARGET_LIST_H_

#include "absl/status/statusor.h"

namespace treefold::cpu {

// Calls visit(target, whether this CPU can run it, argument) for each.
#if defined(__x86_64__)
#define TREEFOLD_FOR_EACH_TARGET(visit, argument)                \
  visit(avx512, __builtin_cpu_supports("x86-64-v4"), argument)   \
      visit(avx2, __builtin_cpu_supports("x86-64-v3"), argument) \
          visit(portable, true, argument)
#else
#define TREEFOLD_FOR_EACH_TARGET(visit, argument) \
  visit(neon, true, argument) visit(portable, true, argument)
#endif

inline constexpr int kMaxTargets = 3;

// The place in that list of the one in use.
absl::StatusOr<int> TargetInUse();

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_TARGET_LIST_H_
