// The element types, described apart from the library's own code for them.

#ifndef TREEFOLD_TESTS_SUPPORT_DATA_FORMATS_H_
#define TREEFOLD_TESTS_SUPPORT_DATA_FORMATS_H_

#include <array>
#include <bit>
#include <cstdint>
#include <ostream>
#include <span>
#include <string_view>

#include "dlpack/dlpack.h"

namespace treefold::test {

// Has every value of every integer type.
using Integer = __int128;

struct Format {
  std::string_view name;
  DLDataTypeCode code;
  int bytes;
  int mantissa_bits;  // Those that are stored.
  int max_exponent;

  bool is_float() const { return code == kDLFloat || code == kDLBfloat; }
  bool is_complex() const { return code == kDLComplex; }
  bool is_integer() const { return !is_float() && !is_complex(); }

  // Of each half of a complex number. Any other type is its own.
  const Format& part() const;
  int num_parts() const { return is_complex() ? 2 : 1; }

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

  // What sums of this float type are carried in.
  const Format& accumulator() const;

  // For integers, and for bool, where any byte but 0 is 1.
  Integer DecodeInteger(uint64_t bits) const;
  uint64_t Wrap(Integer value) const;
  uint64_t lowest() const { return code == kDLInt ? sign_bit() : 0; }
  uint64_t highest() const { return Wrap(DecodeInteger(lowest()) - 1); }

  double Decode(uint64_t bits) const;

  // Rounds to nearest, ties to even. Any NaN becomes the canonical one.
  uint64_t Encode(double value) const;

  double Round(double value) const { return Decode(Encode(value)); }

  // The distance between this format's numbers at `value`.
  double Ulp(double value) const;

  bool operator==(const Format& other) const {
    return code == other.code && bytes == other.bytes;
  }
};

inline constexpr Format kFloat16 = {"float16", kDLFloat, 2, 10, 15};
inline constexpr Format kBFloat16 = {"bfloat16", kDLBfloat, 2, 7, 127};
inline constexpr Format kFloat32 = {"float32", kDLFloat, 4, 23, 127};
inline constexpr Format kFloat64 = {"float64", kDLFloat, 8, 52, 1023};
inline constexpr Format kBool = {"bool", kDLBool, 1};
inline constexpr Format kInt8 = {"int8", kDLInt, 1};
inline constexpr Format kInt16 = {"int16", kDLInt, 2};
inline constexpr Format kInt32 = {"int32", kDLInt, 4};
inline constexpr Format kInt64 = {"int64", kDLInt, 8};
inline constexpr Format kUInt8 = {"uint8", kDLUInt, 1};
inline constexpr Format kUInt16 = {"uint16", kDLUInt, 2};
inline constexpr Format kUInt32 = {"uint32", kDLUInt, 4};
inline constexpr Format kUInt64 = {"uint64", kDLUInt, 8};
inline constexpr Format kComplex64 = {"complex64", kDLComplex, 8};
inline constexpr Format kComplex128 = {"complex128", kDLComplex, 16};

inline constexpr std::array kFloatFormats = {kFloat16, kBFloat16, kFloat32,
                                             kFloat64};
inline constexpr std::array kIntegerFormats = {
    kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64};
inline constexpr std::array kFormats = {
    kFloat16, kBFloat16, kFloat32, kFloat64,   kBool,
    kInt8,    kInt16,    kInt32,   kInt64,     kUInt8,
    kUInt16,  kUInt32,   kUInt64,  kComplex64, kComplex128};
inline constexpr auto kRealFormats = std::span(kFormats).first<13>();

// Both abort if there is none.
const Format& FindFormat(std::string_view name);
const Format& FindFormat(DLDataType type);

inline void PrintTo(const Format& format, std::ostream* stream) {
  *stream << format.name;
}

// For exponents of normal doubles. Much quicker than std::ldexp.
inline double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DATA_FORMATS_H_
