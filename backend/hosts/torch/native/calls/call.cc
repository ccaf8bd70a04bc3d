#include "backend/hosts/torch/native/calls/call.h"

#include <torch/csrc/stable/library.h>

#include <utility>

#include "backend/hosts/torch/native/tensors/invalid_call.h"

namespace treefold::torch_plugin {
namespace {

Tensor Dense(const Tensor& x, const Ints& shape, DType dtype) {
  return {.dtype = dtype,
          .device = x.device,
          .shape = shape,
          .strides = DenseStrides(shape, Format::kContiguous)};
}

OwnedHandle GiveMemory(Tensor& tensor) {
  OwnedHandle handle =
      Allocate(tensor.device, tensor.shape, tensor.strides, tensor.dtype);
  tensor.handle = handle.get();
  RequireSuccess(torch_get_mutable_data_ptr(tensor.handle, &tensor.data));
  return handle;
}

}  // namespace

Tensor Call::out(int number) const {
  return Tensor::ToWrite(
      torch::stable::detail::to<AtenTensorHandle>(outs_[number]));
}

Tensor Call::Result(int number, const Tensor& x, const Ints& shape, DType dtype,
                    Format format) {
  return Result(number, x, shape, dtype, DenseStrides(shape, format));
}

Tensor Call::Result(int number, const Tensor& x, const Ints& shape, DType dtype,
                    const Ints& strides) {
  Tensor tensor = {
      .dtype = dtype, .device = x.device, .shape = shape, .strides = strides};
  results_[number] = GiveMemory(tensor);
  return tensor;
}

Tensor Call::SetResult(int number, OwnedHandle handle) {
  results_[number] = std::move(handle);
  return Tensor::ToWrite(results_[number].get());
}

Tensor Call::Temporary(const Tensor& x, const Ints& shape, DType dtype) {
  if (!x.on_cpu()) return TorchTemporary(x, shape, dtype);
  Tensor tensor = Dense(x, shape, dtype);
  tensor.data = memory_.allocate(shape.Product() * (dtype.bits / 8) + 1);
  return tensor;
}

Tensor Call::TorchTemporary(const Tensor& x, const Ints& shape, DType dtype) {
  Tensor tensor = Dense(x, shape, dtype);
  temporaries_.push_back(GiveMemory(tensor));
  return tensor;
}

Tensor Call::Keep(OwnedHandle handle) {
  return Tensor::ToWrite(temporaries_.emplace_back(std::move(handle)).get());
}

}  // namespace treefold::torch_plugin
