#ifndef TREEFOLD_OPS_DTYPE_H_
#define TREEFOLD_OPS_DTYPE_H_

#include <array>
#include <cstdint>
#include <string_view>

namespace treefold {

enum class DType : uint8_t {
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kComplex64,
  kComplex128,
};

enum class Category : uint8_t { kFloat, kBool, kSigned, kUnsigned, kComplex };

struct DTypeInfo {
  std::string_view name;
  int bytes;
  Category category;
  int digits;         // Binary ones, of the greatest integer before any gap.
  DType accumulator;  // What arithmetic on this type is done in.

  constexpr bool is_integer() const {
    return category != Category::kFloat && category != Category::kComplex;
  }
};

// Indexed by DType.
inline constexpr std::array<DTypeInfo, 15> kDTypes = {{
    {"float16", 2, Category::kFloat, 11, DType::kFloat32},
    {"bfloat16", 2, Category::kFloat, 8, DType::kFloat32},
    {"float32", 4, Category::kFloat, 24, DType::kFloat32},
    {"float64", 8, Category::kFloat, 53, DType::kFloat64},
    {"bool", 1, Category::kBool, 1, DType::kInt64},
    {"int8", 1, Category::kSigned, 7, DType::kInt64},
    {"int16", 2, Category::kSigned, 15, DType::kInt64},
    {"int32", 4, Category::kSigned, 31, DType::kInt64},
    {"int64", 8, Category::kSigned, 63, DType::kInt64},
    {"uint8", 1, Category::kUnsigned, 8, DType::kInt64},
    {"uint16", 2, Category::kUnsigned, 16, DType::kInt64},
    {"uint32", 4, Category::kUnsigned, 32, DType::kInt64},
    {"uint64", 8, Category::kUnsigned, 64, DType::kUInt64},
    {"complex64", 8, Category::kComplex, 24, DType::kComplex64},
    {"complex128", 16, Category::kComplex, 53, DType::kComplex128},
}};

constexpr const DTypeInfo& Info(DType dtype) {
  return kDTypes[static_cast<int>(dtype)];
}

constexpr bool IsComplex(DType dtype) {
  return Info(dtype).category == Category::kComplex;
}

// Of each half of a complex number. Any other type is its own.
constexpr DType PartOf(DType dtype) {
  return dtype == DType::kComplex64    ? DType::kFloat32
         : dtype == DType::kComplex128 ? DType::kFloat64
                                       : dtype;
}

// Whether `wide` is a type of the same sort, float or integer, that has every
// value of `narrow`.
constexpr bool Holds(DType wide, DType narrow) {
  const DTypeInfo& to = Info(wide);
  const DTypeInfo& from = Info(narrow);
  if (to.is_integer() != from.is_integer()) return false;
  if (!to.is_integer()) return wide == narrow || to.bytes > from.bytes;
  return to.digits >= from.digits && (to.category == Category::kSigned ||
                                      from.category != Category::kSigned);
}

}  // namespace treefold

#endif  // TREEFOLD_OPS_DTYPE_H_
