// Calls of torch's own operators. One that fails is an InvalidCall.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_ATEN_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_ATEN_H_

#include <torch/csrc/stable/library.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>

#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/calls/unbox.h"
#include "backend/hosts/torch/native/tensors/invalid_call.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// Another reference to the same tensor.
OwnedHandle Share(AtenTensorHandle handle);

// A new tensor over the view's memory, of which autograd knows nothing.
// `offset` counts elements.
OwnedHandle Alias(const Tensor& view, int64_t offset = 0);

// A tensor on the stack, which is the caller's to release.
inline OwnedHandle Take(StableIValue value) {
  return OwnedHandle(stable::to<AtenTensorHandle>(value));
}

// Each returns a value for the stack, which torch will release.
inline StableIValue Box(AtenTensorHandle handle) {
  return stable::from(Share(handle).release());
}
inline StableIValue Box(const OwnedHandle& owner) { return Box(owner.get()); }
inline StableIValue Box(const OptionalTensor& tensor) {
  return stable::from(tensor ? new StableIValue(Box(tensor.handle)) : nullptr);
}
StableIValue Box(const auto& value) { return stable::from(value); }

// Keeps an argument alive during a call: torch 2.10 drops its own references to
// `out` tensors before it has returned them.
inline OwnedHandle Hold(const Tensor& view) { return Alias(view); }
const auto& Hold(const auto& value) { return value; }

// For an operator that returns `kResults` tensors. Returns the first.
template <size_t kResults = 1>
OwnedHandle Aten(const char* name, const char* overload,
                 const auto&... arguments) {
  const std::tuple<decltype(Hold(arguments))...> held(Hold(arguments)...);
  std::array stack = std::apply(
      [](const auto&... each) { return std::array{Box(each)...}; }, held);
  RequireSuccess(
      torch_call_dispatcher(name, overload, stack.data(), TORCH_ABI_VERSION));
  for (size_t i = 1; i < kResults; ++i) Boxed<Tensor>::Release(stack[i]);
  return Take(stack[0]);
}

// A 0-d tensor of torch's.
Tensor Constant(Call& call, DType dtype, double value, DLDevice device);

// What `torch.get_default_dtype()` gives.
DType DefaultFloat();

// `torch.result_type`, which knows whether a 0-d tensor is a Python number.
DType ResultType(const Tensor& a, const Tensor& b);

void Copy(const Tensor& to, const Tensor& from);

// Copies to `out`. If that has another shape, it is first resized, with the
// strides of `from`, as torch treats an `out=`.
void ResizeAndCopy(const Tensor& out, const Tensor& from);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_ATEN_H_
