// torch's tensors, through its stable C interface.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_TENSOR_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_TENSOR_H_

#include <torch/csrc/stable/c/shim.h>

#include <cstdint>
#include <memory>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/native/tensors/dtype.h"
#include "backend/hosts/torch/native/tensors/shape.h"

namespace treefold::torch_plugin {

struct TensorDeleter {
  void operator()(AtenTensorHandle tensor) const {
    aoti_torch_delete_tensor_object(tensor);
  }
};

// A fraction of the cost of torch::stable::Tensor, which is shared.
using OwnedHandle = std::unique_ptr<AtenTensorOpaque, TensorDeleter>;

// A view that owns nothing. By default it is absent, like None.
struct Tensor {
  // Reading leaves lazily cloned storage shared.
  static Tensor ToRead(AtenTensorHandle handle);
  static Tensor ToWrite(AtenTensorHandle handle);

  explicit operator bool() const { return dtype.bits != 0; }
  int rank() const { return shape.size(); }
  bool empty() const { return shape.Product() == 0; }
  bool on_cpu() const { return device.device_type == kDLCPU; }
  bool is_contiguous(Format format = Format::kContiguous) const;
  Axes all_axes() const { return Axes::First(rank()); }
  Format suggested_format() const { return SuggestedFormat(shape, strides); }

  // The tensor that this is a view of; null for memory that is not torch's.
  AtenTensorHandle handle = nullptr;
  void* data = nullptr;
  DType dtype;
  DLDevice device = {};
  Ints shape;
  Ints strides;
  // Why treefold cannot read it, or null. If there is one, `shape` may be
  // wrong.
  const char* obstacle = nullptr;
};

int32_t TorchDeviceType(DLDevice device);

// From torch's allocator for the current stream.
OwnedHandle Allocate(DLDevice device, const Ints& shape, const Ints& strides,
                     DType dtype);

// An absent tensor is on every device.
void RequireSameDevice(const Tensor& x, const Tensor& other);

// Splits axes, and adds or drops those of size 1, which any strides allow. An
// absent tensor stays absent.
Tensor Reshaped(const Tensor& tensor, const Ints& shape);

// Broadcasts.
Tensor Expanded(const Tensor& tensor, const Ints& shape);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_TENSOR_H_
