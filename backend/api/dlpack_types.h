// Between DType and DLPack's types. Free of Abseil, for the golden runner.

#ifndef TREEFOLD_BACKEND_API_DLPACK_TYPES_H_
#define TREEFOLD_BACKEND_API_DLPACK_TYPES_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "dlpack/dlpack.h"
#include "ops/dtype.h"

namespace treefold {

// Indexed by DType.
inline constexpr auto kDLPackTypes = [] {
  // Indexed by Category.
  constexpr std::array kCodes = {kDLFloat, kDLBool, kDLInt, kDLUInt,
                                 kDLComplex};
  std::array<DLDataType, kDTypes.size()> types = {};
  for (size_t i = 0; i < types.size(); ++i) {
    types[i] = {.code = static_cast<uint8_t>(
                    kCodes[static_cast<int>(kDTypes[i].category)]),
                .bits = static_cast<uint8_t>(8 * kDTypes[i].bytes),
                .lanes = 1};
  }
  types[static_cast<int>(DType::kBFloat16)].code = kDLBfloat;
  return types;
}();

constexpr DLDataType ToDLPack(DType dtype) {
  return kDLPackTypes[static_cast<int>(dtype)];
}

constexpr std::optional<DType> DTypeOf(DLDataType type) {
  for (size_t i = 0; i < kDTypes.size(); ++i) {
    if (std::bit_cast<uint32_t>(type) ==
        std::bit_cast<uint32_t>(kDLPackTypes[i])) {
      return static_cast<DType>(i);
    }
  }
  return std::nullopt;
}

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_API_DLPACK_TYPES_H_
