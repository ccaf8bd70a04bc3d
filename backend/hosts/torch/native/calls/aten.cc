#include "backend/hosts/torch/native/calls/aten.h"

#include <torch/csrc/inductor/aoti_torch/generated/c_shim_aten.h>

#include <array>
#include <cstdint>
#include <vector>

namespace treefold::torch_plugin {
namespace {

// For a function of the shim whose last parameter receives a new tensor.
OwnedHandle Make(auto function, auto... arguments) {
  AtenTensorHandle handle = nullptr;
  RequireSuccess(function(arguments..., &handle));
  return OwnedHandle(handle);
}

}  // namespace

OwnedHandle Share(AtenTensorHandle handle) {
  return Make(aoti_torch_new_tensor_handle, handle);
}

OwnedHandle Alias(const Tensor& view, int64_t offset) {
  return Make(aoti_torch__reinterpret_tensor, view.handle, view.rank(),
              view.shape.begin(), view.strides.begin(), offset);
}

Tensor Constant(Call& call, DType dtype, double value, DLDevice device) {
  const int64_t no_shape = 0;
  int32_t torch_dtype = dtype.ToTorch();
  int32_t device_type = TorchDeviceType(device);
  return call.Keep(Make(aoti_torch_aten_full, &no_shape, /*rank=*/0, value,
                        &torch_dtype, /*layout=*/nullptr, &device_type,
                        device.device_id, /*pin_memory=*/nullptr));
}

DType DefaultFloat() {
  const int64_t no_shape = 0;
  const OwnedHandle zero =
      Make(aoti_torch_aten_full, &no_shape, /*rank=*/0, 0.0, /*dtype=*/nullptr,
           /*layout=*/nullptr, /*device=*/nullptr, /*device_index=*/0,
           /*pin_memory=*/nullptr);
  return Tensor::ToRead(zero.get()).dtype;
}

DType ResultType(const Tensor& a, const Tensor& b) {
  std::array stack = {Box(a.handle), Box(b.handle)};
  RequireSuccess(torch_call_dispatcher("aten::result_type", "Tensor",
                                       stack.data(), TORCH_ABI_VERSION));
  return Boxed<DType>::Read(stack[0]);
}

void Copy(const Tensor& to, const Tensor& from) {
  RequireSuccess(aoti_torch_copy_(Alias(to).get(), Alias(from).get(),
                                  /*non_blocking=*/0));
}

void ResizeAndCopy(const Tensor& out, const Tensor& from) {
  if (out.shape != from.shape) {
    if (!out.empty()) {
      aoti_torch_warn(__func__, __FILE__, __LINE__,
                      "An output with one or more elements was resized to the "
                      "shape of the result. torch deprecates this: resize it "
                      "to zero elements first, with t.resize_(0).");
    }
    const std::vector shape(from.shape.begin(), from.shape.end());
    Aten("aten::resize_", "", out.handle, shape, std::nullopt);
    if (from.strides != DenseStrides(from.shape, Format::kContiguous)) {
      Aten("aten::as_strided_", "", out.handle, shape,
           std::vector(from.strides.begin(), from.strides.end()), std::nullopt);
    }
  }
  Copy(Tensor::ToWrite(out.handle), from);
}

}  // namespace treefold::torch_plugin
