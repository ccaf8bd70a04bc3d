// The arguments of an overridden operator, on torch's stack of values.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_ARGUMENTS_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_ARGUMENTS_H_

#include <torch/csrc/stable/c/shim.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/overrides.h"

namespace treefold::torch_plugin {

// Borrows from the stack, which is left whole in case the stock kernel needs
// it.
struct Arguments {
  Arguments(const Override& row, std::span<const StableIValue> stack);

  AtenTensorHandle self;
  // One more than can be valid, so that a list cut short is still an error.
  std::array<int64_t, TREEFOLD_MAX_RANK + 1> dims;
  int32_t num_dims = 0;  // None means all axes.
  bool keepdim = false;
  bool takes_dtype = false;
  std::optional<DLDataType> dtype;
  bool half_to_float = false;
  std::array<AtenTensorHandle, kMaxOutputs> outs = {};  // Null if not given.
};

// The `out` tensors, which end the stack.
template <class Value>
std::span<Value> OutsOn(const Override& row, std::span<Value> stack) {
  return stack.subspan(1 + row.parameters.size());
}

// Frees all but the `out` tensors.
void ReleaseInputs(const Override& row, std::span<const StableIValue> stack);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_ARGUMENTS_H_
