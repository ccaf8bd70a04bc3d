#include "backend/api/dlpack_view.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "backend/api/dlpack_types.h"
#include "ops/limits.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

[[gnu::cold, gnu::noinline]] std::string NameOf(DLDataType type) {
  // Indexed by DLDataTypeCode.
  constexpr std::array kKinds = {"int",    "uint",    "float", "handle",
                                 "bfloat", "complex", "bool"};
  if (type.code >= kKinds.size() || type.lanes != 1) {
    return Message("(code %d, %d bits, %d lanes)", type.code, type.bits,
                   type.lanes);
  }
  return Message("%s%d", kKinds[type.code], type.bits);
}

}  // namespace

absl::StatusOr<Device> FromDLPack(DLDevice device) {
  switch (device.device_type) {
    case kDLCPU:
    case kDLCUDAHost:
      return Device{DeviceType::kCpu, 0};
    case kDLCUDA:
    case kDLCUDAManaged:
      return Device{DeviceType::kCuda, device.device_id};
    default:
      return absl::UnimplementedError(Message(
          "DLPack device type %d is neither CPU nor CUDA", device.device_type));
  }
}

absl::StatusOr<DType> FromDLPack(DLDataType type) {
  if (const std::optional<DType> dtype = DTypeOf(type)) return *dtype;
  return absl::UnimplementedError(
      Message("dtype %s is not supported", NameOf(type)));
}

[[gnu::flatten]] absl::Status FromDLPack(const DLTensor& tensor,
                                         TensorView& view) {
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank) {
    return absl::InvalidArgumentError(
        Message("rank %d is outside [0, %d]", tensor.ndim, kMaxRank));
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) {
    return absl::InvalidArgumentError("a tensor's shape is null");
  }
  TREEFOLD_ASSIGN_OR_RETURN(dtype, FromDLPack(tensor.dtype));
  TREEFOLD_ASSIGN_OR_RETURN(device, FromDLPack(tensor.device));
  auto* const data = static_cast<std::byte*>(tensor.data);
  if (tensor.byte_offset > UINTPTR_MAX - reinterpret_cast<uintptr_t>(data)) {
    return absl::InvalidArgumentError(
        Message("byte_offset %d reaches outside the address space",
                tensor.byte_offset));
  }
  view = {.data = data == nullptr ? data : data + tensor.byte_offset,
          .dtype = dtype,
          .device = device,
          .shape = {tensor.shape, static_cast<size_t>(tensor.ndim)},
          .strides = tensor.strides};
  return absl::OkStatus();
}

}  // namespace treefold
