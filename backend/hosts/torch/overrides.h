// The aten operators that the plugin takes over.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_OVERRIDES_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_OVERRIDES_H_

#include <array>
#include <cstdint>
#include <span>

namespace treefold::torch_plugin {

inline constexpr int kMaxOutputs = 2;

// What may stand in a schema between `self` and the `out` tensors.
enum class Parameter : uint8_t {
  kDim,           // int
  kOptionalDim,   // int?
  kDims,          // int[1]
  kOptionalDims,  // int[1]?
  kKeepdim,       // bool
  kDType,         // ScalarType?
  kHalfToFloat,   // bool
};

struct Override {
  const char* op;  // In treefold's catalog.
  // The overload that returns new tensors, and the one that takes `out`.
  std::array<const char*, 2> overloads;
  std::span<const Parameter> parameters;
  // Stock's logsumexp fails on `dim=[]` if it has elements and axes to drop.
  bool empty_dims_need_keepdim = false;
};

namespace signatures {
using enum Parameter;
inline constexpr std::array kSum = {kOptionalDims, kKeepdim, kDType};
inline constexpr std::array kAxes = {kDims, kKeepdim};
inline constexpr std::array kAxis = {kDim, kKeepdim};
inline constexpr std::array kAxisOrAll = {kOptionalDim, kKeepdim};
inline constexpr std::array kSoftmax = {kDim, kHalfToFloat};
}  // namespace signatures

// sum and mean without `dim`, softmax and log_softmax all call one of these.
inline constexpr auto kOverrides = std::to_array<Override>({
    {"sum", {"sum.dim_IntList", "sum.IntList_out"}, signatures::kSum},
    {"mean", {"mean.dim", "mean.out"}, signatures::kSum},
    {"max", {"max", "max.unary_out"}},
    {"min", {"min", "min.unary_out"}},
    {"max", {"amax", "amax.out"}, signatures::kAxes},
    {"min", {"amin", "amin.out"}, signatures::kAxes},
    {"max_with_index", {"max.dim", "max.dim_max"}, signatures::kAxis},
    {"min_with_index", {"min.dim", "min.dim_min"}, signatures::kAxis},
    {"argmax", {"argmax", "argmax.out"}, signatures::kAxisOrAll},
    {"argmin", {"argmin", "argmin.out"}, signatures::kAxisOrAll},
    {"logsumexp", {"logsumexp", "logsumexp.out"}, signatures::kAxes, true},
    {"softmax", {"_softmax", "_softmax.out"}, signatures::kSoftmax},
    {"log_softmax", {"_log_softmax", "_log_softmax.out"}, signatures::kSoftmax},
});

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_OVERRIDES_H_
