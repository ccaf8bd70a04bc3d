#include "backend/hosts/torch/native/tensors/dtype.h"

#include <torch/csrc/stable/c/shim.h>

#include <algorithm>
#include <array>

#include "backend/hosts/torch/native/tensors/invalid_call.h"

namespace treefold::torch_plugin {
namespace {

struct Pair {
  int32_t torch;
  DType ours;
};

const auto kPairs = std::to_array<Pair>({
    {aoti_torch_dtype_float32(), kFloat32},
    {aoti_torch_dtype_bfloat16(), kBfloat16},
    {aoti_torch_dtype_float16(), kFloat16},
    {aoti_torch_dtype_float64(), kFloat64},
    {aoti_torch_dtype_int64(), kInt64},
    {aoti_torch_dtype_bool(), kBool},
    {aoti_torch_dtype_int32(), kInt32},
    {aoti_torch_dtype_int16(), {kDLInt, 16}},
    {aoti_torch_dtype_int8(), {kDLInt, 8}},
    {aoti_torch_dtype_uint64(), {kDLUInt, 64}},
    {aoti_torch_dtype_uint32(), {kDLUInt, 32}},
    {aoti_torch_dtype_uint16(), {kDLUInt, 16}},
    {aoti_torch_dtype_uint8(), kByte},
    {aoti_torch_dtype_complex32(), {kDLComplex, 32}},
    {aoti_torch_dtype_complex64(), {kDLComplex, 64}},
    {aoti_torch_dtype_complex128(), {kDLComplex, 128}},
});

}  // namespace

DType DType::FromTorch(int32_t dtype) {
  const auto pair = std::ranges::find(kPairs, dtype, &Pair::torch);
  return pair == kPairs.end() ? DType{kDLOpaqueHandle, 8} : pair->ours;
}

int32_t DType::ToTorch() const {
  const auto pair = std::ranges::find(kPairs, *this, &Pair::ours);
  Require(pair != kPairs.end(), "torch has no such dtype");
  return pair->torch;
}

}  // namespace treefold::torch_plugin
