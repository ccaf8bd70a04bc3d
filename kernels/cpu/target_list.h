// The targets that this build has, and the tables that each of them defines.

#ifndef TREEFOLD_KERNELS_CPU_TARGET_LIST_H_
#define TREEFOLD_KERNELS_CPU_TARGET_LIST_H_

#include <array>
#include <span>

#include "absl/status/statusor.h"
#include "kernels/cpu/built_targets.h"

namespace treefold::cpu {

inline constexpr int kMaxTargets = 3;

// A table from each target, in the order of TREEFOLD_FOR_EACH_TARGET.
template <class Entry>
using Tables = std::array<std::span<const Entry>, kMaxTargets>;

// The index in Tables of the target in use.
absl::StatusOr<int> TargetInUse();

}  // namespace treefold::cpu

#define TREEFOLD_DECLARE_TABLE(target, is_supported, Entry, name) \
  namespace treefold::cpu::target {                               \
  extern const std::span<const Entry> name;                       \
  }
#define TREEFOLD_NAME_TABLE(target, is_supported, name) \
  treefold::cpu::target::name,

// Outside any namespace: declares each target's table of this name.
#define TREEFOLD_DECLARE_TABLES(Entry, name) \
  TREEFOLD_FOR_EACH_TARGET(TREEFOLD_DECLARE_TABLE, Entry, name)

// Initializes Tables with them.
#define TREEFOLD_TABLES(name) \
  {TREEFOLD_FOR_EACH_TARGET(TREEFOLD_NAME_TABLE, name)}

#endif  // TREEFOLD_KERNELS_CPU_TARGET_LIST_H_
