#ifndef TREEFOLD_KERNELS_CPU_DISPATCH_H_
#define TREEFOLD_KERNELS_CPU_DISPATCH_H_

#include <array>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/cpu/routines.h"
#include "ops/dtype.h"

namespace treefold::cpu {

// A reducer's number is its place here.
inline constexpr std::array kReducerNames = {
#define TREEFOLD_REDUCER(name, Reducer) std::string_view(name),
#include "kernels/reducers/list.inc"
#undef TREEFOLD_REDUCER
};

inline constexpr std::array kElementTypes = {DType::kFloat16, DType::kBFloat16,
                                             DType::kFloat32, DType::kFloat64};

// On the target in use.
absl::StatusOr<const Routines*> RoutinesInUse(int reducer, DType dtype);

// The same on every target.
const Footprint& FootprintOf(int reducer, DType dtype);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_DISPATCH_H_
