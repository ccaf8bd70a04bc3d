#ifndef TREEFOLD_KERNELS_CPU_DISPATCH_H_
#define TREEFOLD_KERNELS_CPU_DISPATCH_H_

#include "absl/status/statusor.h"
#include "kernels/cpu/routines.h"
#include "ops/dtype.h"

namespace treefold::cpu {

// On the target in use. `reducer` counts along reducers/list.inc.
absl::StatusOr<const Routines*> RoutinesInUse(int reducer, DType dtype);

// The same on every target.
const Footprint& FootprintOf(int reducer, DType dtype);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_DISPATCH_H_
