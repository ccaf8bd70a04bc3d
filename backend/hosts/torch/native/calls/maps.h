// Short names for the maps that operators run around their reductions. Inputs
// broadcast and may have any real dtypes. `out` is of floats, and may be an
// input.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_MAPS_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_MAPS_H_

#include <cstdint>

#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/calls/run.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// out = x + alpha * y.
inline void Add(Call& call, const Tensor& out, const Tensor& x, const Tensor& y,
                double alpha = 1) {
  static const int32_t kOp = treefold_find_op("add");
  RunMap(call, {kOp, {&x, &y}, {alpha}}, {&out});
}

// out = x, rounded. Adding -0 changes no number.
inline void Convert(Call& call, const Tensor& out, const Tensor& x) {
  static constexpr double kMinusZero = -0.0;
  Add(call, out, x, Tensor::Number(kMinusZero));
}

inline void Multiply(Call& call, const Tensor& out, const Tensor& x,
                     const Tensor& y) {
  static const int32_t kOp = treefold_find_op("multiply");
  RunMap(call, {kOp, {&x, &y}}, {&out});
}

inline void Divide(Call& call, const Tensor& out, const Tensor& x,
                   const Tensor& y) {
  static const int32_t kOp = treefold_find_op("divide");
  RunMap(call, {kOp, {&x, &y}}, {&out});
}

// out = a == b ? equal : unequal.
inline void WhereEqual(Call& call, const Tensor& out, const Tensor& a,
                       const Tensor& b, const Tensor& equal,
                       const Tensor& unequal) {
  static const int32_t kOp = treefold_find_op("where_equal");
  RunMap(call, {kOp, {&a, &b, &equal, &unequal}}, {&out});
}

// For Tensor::Number.
inline constexpr double kZero = 0;
inline constexpr double kOne = 1;

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_MAPS_H_
