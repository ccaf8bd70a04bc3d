#ifndef TREEFOLD_BACKEND_HOSTS_JAX_NATIVE_DTYPES_H_
#define TREEFOLD_BACKEND_HOSTS_JAX_NATIVE_DTYPES_H_

#include <dlpack/dlpack.h>
#include <xla/ffi/api/c_api.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace treefold::jax_plugin {

struct DType {
  std::string_view name;  // NumPy's.
  XLA_FFI_DataType xla;
  DLDataType dlpack;
};

inline constexpr auto kDTypes = std::to_array<DType>({
    {"float32", XLA_FFI_DataType_F32, {kDLFloat, 32, 1}},
    {"float64", XLA_FFI_DataType_F64, {kDLFloat, 64, 1}},
    {"float16", XLA_FFI_DataType_F16, {kDLFloat, 16, 1}},
    {"bfloat16", XLA_FFI_DataType_BF16, {kDLBfloat, 16, 1}},
    {"bool", XLA_FFI_DataType_PRED, {kDLBool, 8, 1}},
    {"int8", XLA_FFI_DataType_S8, {kDLInt, 8, 1}},
    {"int16", XLA_FFI_DataType_S16, {kDLInt, 16, 1}},
    {"int32", XLA_FFI_DataType_S32, {kDLInt, 32, 1}},
    {"int64", XLA_FFI_DataType_S64, {kDLInt, 64, 1}},
    {"uint8", XLA_FFI_DataType_U8, {kDLUInt, 8, 1}},
    {"uint16", XLA_FFI_DataType_U16, {kDLUInt, 16, 1}},
    {"uint32", XLA_FFI_DataType_U32, {kDLUInt, 32, 1}},
    {"uint64", XLA_FFI_DataType_U64, {kDLUInt, 64, 1}},
    {"complex64", XLA_FFI_DataType_C64, {kDLComplex, 64, 1}},
    {"complex128", XLA_FFI_DataType_C128, {kDLComplex, 128, 1}},
});

// The row whose `field` is `key`, or null.
const DType* FindDType(auto field, const auto& key) {
  const auto found = std::ranges::find(kDTypes, key, field);
  return found == kDTypes.end() ? nullptr : &*found;
}

}  // namespace treefold::jax_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_JAX_NATIVE_DTYPES_H_
