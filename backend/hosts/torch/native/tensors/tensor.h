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

// Much cheaper than torch::stable::Tensor, which holds a shared_ptr.
using OwnedHandle = std::unique_ptr<AtenTensorOpaque, TensorDeleter>;

// A view that owns nothing. By default it is absent, like None.
struct Tensor {
  // Only ToWrite makes torch copy storage that is shared copy-on-write.
  static Tensor ToRead(AtenTensorHandle handle);
  static Tensor ToWrite(AtenTensorHandle handle);

  // A 0-d view of `value`, which a map can read on any device.
  static Tensor Number(const double& value);
  static Tensor Number(const double&& value) = delete;

  explicit operator bool() const { return dtype.bits != 0; }
  int rank() const { return shape.size(); }
  bool empty() const { return shape.Product() == 0; }
  bool on_cpu() const { return device.device_type == kDLCPU; }
  bool is_contiguous(Format format = Format::kContiguous) const;
  bool is_dense() const;     // Contiguous, in some order of its axes.
  bool is_expanded() const;  // Whether a stride of 0 repeats its elements.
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

// Whether the two share memory, as far as torch checks: it can tell only if
// both are dense.
bool Overlap(const Tensor& a, const Tensor& b);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_TENSOR_H_
