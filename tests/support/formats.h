// The element types, described apart from the library's own code for them.

#ifndef TREEFOLD_TESTS_SUPPORT_FORMATS_H_
#define TREEFOLD_TESTS_SUPPORT_FORMATS_H_

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "dlpack/dlpack.h"

namespace treefold::test {

struct Format {
  std::string_view name;
  DLDataTypeCode code;
  int bytes;
  int mantissa_bits;  // Those that are stored.
  int max_exponent;

  int min_exponent() const { return 1 - max_exponent; }
  uint64_t sign_bit() const { return uint64_t{1} << (8 * bytes - 1); }
  uint64_t infinity() const {
    return sign_bit() - (uint64_t{1} << mantissa_bits);
  }
  uint64_t canonical_nan() const {
    return infinity() | uint64_t{1} << (mantissa_bits - 1);
  }
  double largest() const { return Decode(infinity() - 1); }
  DLDataType dlpack() const {
    return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * bytes), 1};
  }

  // What sums of this type are carried in.
  const Format& accumulator() const;

  double Decode(uint64_t bits) const;

  // Rounds to nearest, ties to even. Any NaN becomes the canonical one.
  uint64_t Encode(double value) const;

  double Round(double value) const { return Decode(Encode(value)); }

  // The distance between this format's numbers at `value`.
  double Ulp(double value) const;

  friend bool operator==(const Format&, const Format&) = default;
};

inline constexpr Format kFloat16 = {"float16", kDLFloat, 2, 10, 15};
inline constexpr Format kBFloat16 = {"bfloat16", kDLBfloat, 2, 7, 127};
inline constexpr Format kFloat32 = {"float32", kDLFloat, 4, 23, 127};
inline constexpr Format kFloat64 = {"float64", kDLFloat, 8, 52, 1023};
inline constexpr Format kInt64 = {"int64", kDLInt, 8, 0, 0};

inline constexpr std::array kFloatFormats = {kFloat16, kBFloat16, kFloat32,
                                             kFloat64};

// Both abort if there is none.
const Format& FindFormat(std::string_view name);
const Format& FindFormat(DLDataType type);

// For exponents of normal doubles. Much quicker than std::ldexp.
inline double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_FORMATS_H_
