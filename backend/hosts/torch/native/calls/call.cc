#include "backend/hosts/torch/native/calls/call.h"

#include <torch/csrc/stable/library.h>

#include <atomic>
#include <utility>

#include "backend/hosts/torch/native/tensors/invalid_call.h"

namespace treefold::torch_plugin {
namespace {

std::atomic<bool> cpu_uses_loops = true;

Tensor Dense(const Tensor& x, const Ints& shape, DType dtype, Format format) {
  return {.dtype = dtype,
          .device = x.device,
          .shape = shape,
          .strides = DenseStrides(shape, format)};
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
  Tensor tensor = Dense(x, shape, dtype, format);
  results_[number] = GiveMemory(tensor);
  return tensor;
}

Tensor Call::SetResult(int number, OwnedHandle handle) {
  results_[number] = std::move(handle);
  return Tensor::ToWrite(results_[number].get());
}

Tensor Call::Temporary(const Tensor& x, const Ints& shape, DType dtype) {
  Tensor tensor = Dense(x, shape, dtype, Format::kContiguous);
  if (UsesLoops(x)) {
    tensor.data = memory_.allocate(shape.Product() * (dtype.bits / 8) + 1);
  } else {
    temporaries_.push_back(GiveMemory(tensor));
  }
  return tensor;
}

Tensor Call::Keep(OwnedHandle handle) {
  return Tensor::ToWrite(temporaries_.emplace_back(std::move(handle)).get());
}

bool UsesLoops(const Tensor& x) { return x.on_cpu() && cpu_uses_loops; }

void SetUsesLoops(bool on_cpu) { cpu_uses_loops = on_cpu; }

}  // namespace treefold::torch_plugin
