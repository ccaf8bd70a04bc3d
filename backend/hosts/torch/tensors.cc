#include "backend/hosts/torch/tensors.h"

#include <torch/csrc/stable/library.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

namespace treefold::torch_plugin {
namespace {

struct DTypePair {
  int32_t torch;
  DLDataType dlpack;
};

const auto& DTypePairs() {
  static const auto kPairs = std::to_array<DTypePair>({
      {aoti_torch_dtype_float32(), kFloat32},
      {aoti_torch_dtype_bfloat16(), kBfloat16},
      {aoti_torch_dtype_float16(), kFloat16},
      {aoti_torch_dtype_float64(), kFloat64},
      {aoti_torch_dtype_int64(), kInt64},
      {aoti_torch_dtype_int32(), {kDLInt, 32, 1}},
      {aoti_torch_dtype_int16(), {kDLInt, 16, 1}},
      {aoti_torch_dtype_int8(), {kDLInt, 8, 1}},
      {aoti_torch_dtype_uint64(), {kDLUInt, 64, 1}},
      {aoti_torch_dtype_uint32(), {kDLUInt, 32, 1}},
      {aoti_torch_dtype_uint16(), {kDLUInt, 16, 1}},
      {aoti_torch_dtype_uint8(), kByte},
      {aoti_torch_dtype_bool(), kBool},
      {aoti_torch_dtype_complex32(), {kDLComplex, 32, 1}},
      {aoti_torch_dtype_complex64(), {kDLComplex, 64, 1}},
      {aoti_torch_dtype_complex128(), {kDLComplex, 128, 1}},
  });
  return kPairs;
}

int32_t ToTorch(DLDataType dtype) {
  return std::ranges::find_if(
             DTypePairs(),
             [&](const DTypePair& pair) { return Equal(pair.dlpack, dtype); })
      ->torch;
}

DLDevice DeviceOf(AtenTensorHandle tensor) {
  int32_t type = -1;
  aoti_torch_get_device_type(tensor, &type);
  if (type == aoti_torch_device_type_cpu()) return {kDLCPU, 0};
  DLDevice device = {type == aoti_torch_device_type_cuda() ? kDLCUDA
                                                           : kDLExtDev};
  aoti_torch_get_device_index(tensor, &device.device_id);
  return device;
}

// A getter that fails leaves a value that the C ABI rejects.
DLTensor View(AtenTensorHandle tensor, void* data) {
  int64_t rank = 0;
  aoti_torch_get_dim(tensor, &rank);
  DLTensor view = {.data = data,
                   .device = DeviceOf(tensor),
                   .ndim = static_cast<int32_t>(rank),
                   .dtype = DTypeOf(tensor)};
  aoti_torch_get_sizes(tensor, &view.shape);
  aoti_torch_get_strides(tensor, &view.strides);
  return view;
}

bool Copy(AtenTensorHandle to, AtenTensorHandle from) {
  return aoti_torch_copy_(to, from, /*non_blocking=*/0) == AOTI_TORCH_SUCCESS;
}

bool Resize(AtenTensorHandle tensor, std::span<const int64_t> shape) {
  namespace stable = torch::stable::detail;
  AtenTensorHandle reference = nullptr;
  aoti_torch_new_tensor_handle(tensor, &reference);
  std::array stack = {
      stable::from(reference),
      stable::from(std::vector<int64_t>(shape.begin(), shape.end())),
      stable::from(std::nullopt)};
  if (torch_call_dispatcher("aten::resize_", "", stack.data(),
                            TORCH_ABI_VERSION) != AOTI_TORCH_SUCCESS) {
    return false;
  }
  TensorDeleter()(stable::to<AtenTensorHandle>(stack[0]));
  return true;
}

}  // namespace

DLDataType ToDLPack(int32_t torch_dtype) {
  for (const DTypePair& pair : DTypePairs()) {
    if (pair.torch == torch_dtype) return pair.dlpack;
  }
  return {kDLOpaqueHandle, 8, 1};
}

DLDataType DTypeOf(AtenTensorHandle tensor) {
  int32_t dtype = -1;
  aoti_torch_get_dtype(tensor, &dtype);
  return ToDLPack(dtype);
}

DLTensor ViewToRead(AtenTensorHandle tensor) {
  const void* data = nullptr;
  torch_get_const_data_ptr(tensor, &data);
  return View(tensor, const_cast<void*>(data));
}

DLTensor ViewToWrite(AtenTensorHandle tensor) {
  void* data = nullptr;
  torch_get_mutable_data_ptr(tensor, &data);
  return View(tensor, data);
}

OwnedTensor Empty(std::span<const int64_t> shape, DLDataType dtype,
                  DLDevice device) {
  std::array<int64_t, TREEFOLD_MAX_RANK> strides;
  uint64_t stride = 1;  // torch rejects a shape that makes this wrap.
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = static_cast<int64_t>(stride);
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  const int32_t device_type = device.device_type == kDLCPU
                                  ? aoti_torch_device_type_cpu()
                                  : aoti_torch_device_type_cuda();
  AtenTensorHandle tensor = nullptr;
  aoti_torch_empty_strided(std::ssize(shape), shape.data(), strides.data(),
                           ToTorch(dtype), device_type, device.device_id,
                           &tensor);
  return OwnedTensor(tensor);
}

OwnedTensor Converted(AtenTensorHandle tensor, DLDataType dtype) {
  const DLTensor view = ViewToRead(tensor);
  OwnedTensor copy = Empty(ShapeOf(view), dtype, view.device);
  if (copy == nullptr || !Copy(copy.get(), tensor)) return nullptr;
  return copy;
}

bool ResizeAndCopy(AtenTensorHandle out, AtenTensorHandle source) {
  const std::span<const int64_t> shape = ShapeOf(ViewToRead(source));
  const std::span<const int64_t> old_shape = ShapeOf(ViewToRead(out));
  if (!std::ranges::equal(old_shape, shape)) {
    if (!IsEmpty(old_shape)) {
      aoti_torch_warn(__func__, __FILE__, __LINE__,
                      "An output with one or more elements was resized to the "
                      "shape of the result. torch deprecates this: resize it "
                      "to zero elements first, with t.resize_(0).");
    }
    if (!Resize(out, shape)) return false;
  }
  return Copy(out, source);
}

}  // namespace treefold::torch_plugin
