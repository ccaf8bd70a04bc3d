// The instruction sets that the CPU kernels are compiled for.

#ifndef TREEFOLD_KERNELS_CPU_TARGETS_H_
#define TREEFOLD_KERNELS_CPU_TARGETS_H_

#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace treefold {

// The names of those that this CPU can run, best first. They end in a null.
absl::Span<const std::string_view> CpuTargets();

// At first, the one that TREEFOLD_CPU_TARGET names, or else the best. A name
// there that is not in CpuTargets() is an error, here and in every CPU call.
absl::StatusOr<std::string_view> CpuTargetInUse();

// Takes effect in the whole process. Safe while other threads compute.
absl::Status UseCpuTarget(std::string_view name);

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_CPU_TARGETS_H_
