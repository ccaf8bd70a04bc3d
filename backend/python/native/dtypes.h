// The dtypes that the library reads, under the names that every array library
// knows them by.

#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_DTYPES_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_DTYPES_H_

#include <algorithm>
#include <array>
#include <string_view>

#include "backend/api/treefold.h"

namespace treefold::python {

struct NamedDType {
  std::string_view name;
  DLDataType type;
};

inline constexpr DLDataType kFloat64 = {kDLFloat, 64, 1};

inline constexpr auto kDTypes = std::to_array<NamedDType>({
    {"float16", {kDLFloat, 16, 1}},
    {"bfloat16", {kDLBfloat, 16, 1}},
    {"float32", {kDLFloat, 32, 1}},
    {"float64", kFloat64},
    {"bool", {kDLBool, 8, 1}},
    {"int8", {kDLInt, 8, 1}},
    {"int16", {kDLInt, 16, 1}},
    {"int32", {kDLInt, 32, 1}},
    {"int64", {kDLInt, 64, 1}},
    {"uint8", {kDLUInt, 8, 1}},
    {"uint16", {kDLUInt, 16, 1}},
    {"uint32", {kDLUInt, 32, 1}},
    {"uint64", {kDLUInt, 64, 1}},
    {"complex64", {kDLComplex, 64, 1}},
    {"complex128", {kDLComplex, 128, 1}},
});

constexpr bool IsSame(DLDataType a, DLDataType b) {
  return a.code == b.code && a.bits == b.bits;
}

// `type` must be in kDTypes.
constexpr std::string_view NameOf(DLDataType type) {
  const auto is_it = [&](const NamedDType& row) {
    return IsSame(row.type, type);
  };
  return std::ranges::find_if(kDTypes, is_it)->name;
}

// Bool counts as one.
constexpr bool IsInteger(DLDataType type) {
  return type.code == kDLInt || type.code == kDLUInt || type.code == kDLBool;
}

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_DTYPES_H_
