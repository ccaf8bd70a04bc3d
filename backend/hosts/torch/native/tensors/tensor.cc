#include "backend/hosts/torch/native/tensors/tensor.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "backend/hosts/torch/native/tensors/invalid_call.h"

namespace treefold::torch_plugin {
namespace {

const int32_t kTorchCpu = aoti_torch_device_type_cpu();
const int32_t kTorchCuda = aoti_torch_device_type_cuda();

DLDevice DeviceOf(AtenTensorHandle tensor) {
  int32_t type = -1;
  aoti_torch_get_device_type(tensor, &type);
  if (type == kTorchCpu) return {kDLCPU, 0};
  DLDevice device = {type == kTorchCuda ? kDLCUDA : kDLExtDev};
  aoti_torch_get_device_index(tensor, &device.device_id);
  return device;
}

}  // namespace

Tensor Tensor::ToRead(AtenTensorHandle handle) {
  bool is_defined = false;
  aoti_torch_is_defined(handle, &is_defined);
  if (!is_defined) return {};

  const void* data = nullptr;
  int32_t dtype = -1;
  int64_t rank = 0;
  int64_t* shape = nullptr;
  int64_t* strides = nullptr;
  RequireSuccess(torch_get_const_data_ptr(handle, &data) |
                 aoti_torch_get_dtype(handle, &dtype) |
                 aoti_torch_get_dim(handle, &rank) |
                 aoti_torch_get_sizes(handle, &shape) |
                 aoti_torch_get_strides(handle, &strides));
  const DType ours = DType::FromTorch(dtype);
  if (rank > TREEFOLD_MAX_RANK) {
    return {.dtype = ours, .obstacle = "there are too many axes"};
  }
  return {handle,
          const_cast<void*>(data),
          ours,
          DeviceOf(handle),
          Ints(std::span(shape, static_cast<size_t>(rank))),
          Ints(std::span(strides, static_cast<size_t>(rank))),
          ours.obstacle()};
}

Tensor Tensor::ToWrite(AtenTensorHandle handle) {
  Tensor tensor = ToRead(handle);
  RequireSuccess(torch_get_mutable_data_ptr(handle, &tensor.data));
  return tensor;
}

Tensor Tensor::Number(const double& value) {
  return {.data = const_cast<double*>(&value),
          .dtype = kFloat64,
          .device = {kDLCPU, 0}};
}

bool Tensor::is_dense() const {
  // Each axis must step over just those that lie inside it in memory.
  for (int axis = 0; axis < rank(); ++axis) {
    int64_t inside = 1;
    for (int other = 0; other < rank(); ++other) {
      if (std::pair(strides[other], other) < std::pair(strides[axis], axis)) {
        inside *= shape[other];
      }
    }
    if (shape[axis] > 1 && strides[axis] != inside) return false;
  }
  return true;
}

bool Tensor::is_expanded() const {
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return true;
  }
  return false;
}

bool Tensor::is_contiguous(Format format) const {
  const Ints dense = DenseStrides(shape, format);
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

int32_t TorchDeviceType(DLDevice device) {
  return device.device_type == kDLCPU ? kTorchCpu : kTorchCuda;
}

OwnedHandle Allocate(DLDevice device, const Ints& shape, const Ints& strides,
                     DType dtype) {
  AtenTensorHandle handle = nullptr;
  RequireSuccess(aoti_torch_empty_strided(
      shape.size(), shape.begin(), strides.begin(), dtype.ToTorch(),
      TorchDeviceType(device), device.device_id, &handle));
  return OwnedHandle(handle);
}

void RequireSameDevice(const Tensor& x, const Tensor& other) {
  Require(!other || (other.device.device_type == x.device.device_type &&
                     other.device.device_id == x.device.device_id),
          "the tensors are on different devices");
}

Tensor Reshaped(const Tensor& tensor, const Ints& shape) {
  Tensor view = tensor;
  if (!tensor || tensor.shape == shape) return view;
  Require(shape.Product() == tensor.shape.Product(), "the shapes do not match");
  view.shape = view.strides = shape;
  if (view.empty()) return view;

  int source = tensor.rank();
  int64_t left = 1;  // Of the source axis that is being split.
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    while (left == 1 && shape[axis] != 1) {
      left = tensor.shape[--source];
      stride = tensor.strides[source];
    }
    Require(left % shape[axis] == 0, "the shapes do not match");
    view.strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return view;
}

bool Overlap(const Tensor& a, const Tensor& b) {
  const auto starts_in = [](const Tensor& inner, const Tensor& outer) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(inner.data) -
                             reinterpret_cast<uintptr_t>(outer.data);
    return std::cmp_less(offset, outer.shape.Product() * outer.dtype.bits / 8);
  };
  return (starts_in(a, b) || starts_in(b, a)) && a.is_dense() && b.is_dense();
}

}  // namespace treefold::torch_plugin
