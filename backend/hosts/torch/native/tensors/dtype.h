#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_DTYPE_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_DTYPE_H_

#include <cstdint>

#include "backend/api/treefold.h"

namespace treefold::torch_plugin {

struct DType {
  // An opaque type, which no op takes, for rare ones such as float8.
  static DType FromTorch(int32_t dtype);
  int32_t ToTorch() const;
  DLDataType ToDLPack() const { return {code, bits, 1}; }

  // Why treefold cannot read this type, or null.
  const char* obstacle() const {
    return code == kDLOpaqueHandle ? "the dtype is not supported" : nullptr;
  }

  bool is_float() const { return code == kDLFloat || code == kDLBfloat; }
  bool is_integer() const { return code == kDLInt || code == kDLUInt; }
  bool is_integral() const { return is_integer() || code == kDLBool; }

  // The types that whole-model mode serves.
  bool is_narrow_float() const { return is_float() && bits <= 32; }

  // The type that floats of this type are computed in.
  DType accumulator() const { return bits == 16 ? DType{kDLFloat, 32} : *this; }

  bool operator==(const DType&) const = default;

  uint8_t code = 0;
  uint8_t bits = 0;
};

inline constexpr DType kFloat16 = {kDLFloat, 16};
inline constexpr DType kBfloat16 = {kDLBfloat, 16};
inline constexpr DType kFloat32 = {kDLFloat, 32};
inline constexpr DType kFloat64 = {kDLFloat, 64};
inline constexpr DType kInt32 = {kDLInt, 32};
inline constexpr DType kInt64 = {kDLInt, 64};
inline constexpr DType kByte = {kDLUInt, 8};
inline constexpr DType kBool = {kDLBool, 8};

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_DTYPE_H_
