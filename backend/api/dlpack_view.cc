#include "backend/api/dlpack_view.h"

#include <array>
#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "ops/limits.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

// Indexed by Kind.
constexpr std::array kKindCodes = {kDLFloat, kDLBool, kDLInt, kDLUInt,
                                   kDLComplex};

std::string NameOf(DLDataType type) {
  // Indexed by DLDataTypeCode.
  constexpr std::array kKinds = {"int",    "uint",    "float", "handle",
                                 "bfloat", "complex", "bool"};
  if (type.code >= kKinds.size() || type.lanes != 1) {
    return absl::StrFormat("(code %d, %d bits, %d lanes)", type.code, type.bits,
                           type.lanes);
  }
  if (type.code == kDLBool) return "bool";
  return absl::StrFormat("%s%d", kKinds[type.code], type.bits);
}

absl::StatusOr<Device> DeviceOf(DLDevice device) {
  switch (device.device_type) {
    case kDLCPU:
    case kDLCUDAHost:
      return Device{DeviceType::kCpu, 0};
    case kDLCUDA:
    case kDLCUDAManaged:
      return Device{DeviceType::kCuda, device.device_id};
    default:
      return absl::UnimplementedError(absl::StrFormat(
          "DLPack device type %d is neither CPU nor CUDA", device.device_type));
  }
}

}  // namespace

absl::StatusOr<DType> FromDLPack(DLDataType type) {
  for (size_t i = 0; i < kDTypes.size(); ++i) {
    const DLDataType known = ToDLPack(static_cast<DType>(i));
    if (type.code == known.code && type.bits == known.bits && type.lanes == 1) {
      return static_cast<DType>(i);
    }
  }
  return absl::UnimplementedError(
      absl::StrFormat("dtype %s is not supported", NameOf(type)));
}

absl::Status FromDLPack(const DLTensor& tensor, TensorView& view) {
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank) {
    return absl::InvalidArgumentError(
        absl::StrFormat("rank %d is outside [0, %d]", tensor.ndim, kMaxRank));
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) {
    return absl::InvalidArgumentError("a tensor's shape is null");
  }
  TREEFOLD_ASSIGN_OR_RETURN(dtype, FromDLPack(tensor.dtype));
  TREEFOLD_ASSIGN_OR_RETURN(device, DeviceOf(tensor.device));
  auto* const data = static_cast<std::byte*>(tensor.data);
  view = {.data = data == nullptr ? data : data + tensor.byte_offset,
          .dtype = dtype,
          .device = device,
          .shape = {tensor.shape, static_cast<size_t>(tensor.ndim)},
          .strides = tensor.strides};
  return CheckShape(view.shape);
}

DLDataType ToDLPack(DType dtype) {
  const DLDataTypeCode code =
      dtype == DType::kBFloat16
          ? kDLBfloat
          : kKindCodes[static_cast<int>(Info(dtype).kind)];
  return {.code = static_cast<uint8_t>(code),
          .bits = static_cast<uint8_t>(8 * Info(dtype).bytes),
          .lanes = 1};
}

}  // namespace treefold
