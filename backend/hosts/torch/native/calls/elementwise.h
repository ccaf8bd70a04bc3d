// Runs a map by the conventions of torch's element-wise operators.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_ELEMENTWISE_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_ELEMENTWISE_H_

#include <cstdint>
#include <optional>
#include <span>

#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/calls/run.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// How an operator finds its result's dtype.
enum class Typing : uint8_t {
  kSame,      // Its tensors, `out` too, must all have one dtype.
  kPromoted,  // By type promotion. `out` may have another.
  kToFloat,   // Likewise, and integers become the default float.
};

// Nothing for a call that stays with stock: one that is invalid, or whose
// result is not of float32 or a 16-bit float.
std::optional<DType> ServedDType(Typing typing,
                                 std::span<const Tensor* const> tensors);

// A map, and what torch's operator makes of its result.
struct Elementwise {
  Map map;
  Typing typing = Typing::kSame;
  // These two are for an operator that departs from the conventions.
  std::optional<DType> dtype;
  std::optional<Ints> strides;
};

// Gives the call its result, in any form, or passes the call to stock. Inputs
// made by Tensor::Number have no say in the result's dtype or strides.
void RunElementwise(Call& call, const Elementwise& elementwise);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_ELEMENTWISE_H_
