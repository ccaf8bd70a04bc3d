#include "backend/hosts/torch/native/tensors/tensor.h"

#include <cstddef>
#include <span>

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

Tensor Expanded(const Tensor& tensor, const Ints& shape) {
  const int added = shape.size() - tensor.rank();
  Require(added >= 0, "the shapes do not broadcast");
  Tensor view = tensor;
  view.shape = view.strides = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = axis < added ? 1 : tensor.shape[axis - added];
    Require(size == 1 || size == shape[axis], "the shapes do not broadcast");
    view.strides[axis] = size == 1 ? 0 : tensor.strides[axis - added];
  }
  return view;
}

}  // namespace treefold::torch_plugin
