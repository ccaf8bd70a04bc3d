// torch's tensors, through its stable C interface.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_TENSORS_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_TENSORS_H_

#include <torch/csrc/stable/c/shim.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "backend/api/treefold.h"

namespace treefold::torch_plugin {

struct TensorDeleter {
  void operator()(AtenTensorHandle tensor) const {
    aoti_torch_delete_tensor_object(tensor);
  }
};

// A fraction of the cost of torch::stable::Tensor, which is shared.
using OwnedTensor = std::unique_ptr<AtenTensorOpaque, TensorDeleter>;

inline constexpr DLDataType kFloat16 = {kDLFloat, 16, 1};
inline constexpr DLDataType kBfloat16 = {kDLBfloat, 16, 1};
inline constexpr DLDataType kFloat32 = {kDLFloat, 32, 1};
inline constexpr DLDataType kFloat64 = {kDLFloat, 64, 1};
inline constexpr DLDataType kInt64 = {kDLInt, 64, 1};
inline constexpr DLDataType kByte = {kDLUInt, 8, 1};
inline constexpr DLDataType kBool = {kDLBool, 8, 1};

constexpr bool Equal(DLDataType a, DLDataType b) {
  return a.code == b.code && a.bits == b.bits;
}

// An opaque type, which no op takes, for rare ones such as float8.
DLDataType ToDLPack(int32_t torch_dtype);

DLDataType DTypeOf(AtenTensorHandle tensor);

// Of a DLTensor or a treefold_output_spec.
std::span<const int64_t> ShapeOf(const auto& tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.ndim)};
}

inline bool IsEmpty(std::span<const int64_t> shape) {
  return std::ranges::find(shape, 0) != shape.end();
}

// These borrow the tensor's shape and strides. Reading leaves lazily cloned
// storage shared.
DLTensor ViewToRead(AtenTensorHandle tensor);
DLTensor ViewToWrite(AtenTensorHandle tensor);

// Contiguous, from torch's allocator for the current stream. Null on failure.
OwnedTensor Empty(std::span<const int64_t> shape, DLDataType dtype,
                  DLDevice device);

// A contiguous copy in another dtype. Null on failure.
OwnedTensor Converted(AtenTensorHandle tensor, DLDataType dtype);

// Resizes `out` and copies to it, as torch treats an `out=`. False on failure.
bool ResizeAndCopy(AtenTensorHandle out, AtenTensorHandle source);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_TENSORS_H_
