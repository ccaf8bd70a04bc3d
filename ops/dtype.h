#ifndef TREEFOLD_OPS_DTYPE_H_
#define TREEFOLD_OPS_DTYPE_H_

#include <array>
#include <cstdint>
#include <string_view>

namespace treefold {

enum class DType : uint8_t { kFloat16, kBFloat16, kFloat32, kFloat64, kInt64 };

struct DTypeInfo {
  std::string_view name;
  int bytes;
  DType accumulator;  // What arithmetic on this type is done in.
};

// Indexed by DType.
inline constexpr std::array<DTypeInfo, 5> kDTypes = {{
    {"float16", 2, DType::kFloat32},
    {"bfloat16", 2, DType::kFloat32},
    {"float32", 4, DType::kFloat32},
    {"float64", 8, DType::kFloat64},
    {"int64", 8, DType::kInt64},
}};

constexpr const DTypeInfo& Info(DType dtype) {
  return kDTypes[static_cast<int>(dtype)];
}

}  // namespace treefold

#endif  // TREEFOLD_OPS_DTYPE_H_
