#include "tests/support/data/formats.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/log/log.h"

namespace treefold::test {
namespace {

// Of the binade that holds `value`; subnormals share the lowest one's.
int ExponentIn(const Format& format, double value) {
  const auto biased = std::bit_cast<int64_t>(std::abs(value)) >> 52;
  return std::max(static_cast<int>(biased) - 1023, format.min_exponent());
}

}  // namespace

const Format& Format::part() const {
  if (!is_complex()) return *this;
  return bytes == 8 ? kFloat32 : kFloat64;
}

const Format& Format::accumulator() const {
  return bytes == 2 ? kFloat32 : *this;
}

Integer Format::DecodeInteger(uint64_t bits) const {
  if (code == kDLBool) return bits != 0 ? 1 : 0;
  return Integer{bits} - 2 * Integer{bits & lowest()};
}

uint64_t Format::Wrap(Integer value) const {
  const auto bits = static_cast<uint64_t>(value);
  if (code == kDLBool) return bits != 0 ? 1 : 0;
  return bits & (2 * sign_bit() - 1);
}

double Format::Decode(uint64_t bits) const {
  if (is_complex()) return part().Decode(bits);
  if (is_integer()) return static_cast<double>(DecodeInteger(bits));
  if (bytes == 8) return std::bit_cast<double>(bits);
  if (bytes == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const auto magnitude = static_cast<int>(bits & ~sign_bit());
  const int binade = std::max((magnitude >> mantissa_bits) - 1, 0);
  double value = (magnitude - (binade << mantissa_bits)) *
                 PowerOfTwo(min_exponent() + binade - mantissa_bits);
  if (magnitude >= static_cast<int>(infinity())) {
    value = magnitude == static_cast<int>(infinity())
                ? std::numeric_limits<double>::infinity()
                : std::numeric_limits<double>::quiet_NaN();
  }
  return std::copysign(value, static_cast<int16_t>(bits));
}

uint64_t Format::Encode(double value) const {
  if (is_complex()) return part().Encode(value);
  if (is_integer()) return Wrap(static_cast<Integer>(value));
  if (std::isnan(value)) return canonical_nan();
  if (bytes == 8) return std::bit_cast<uint64_t>(value);
  if (bytes == 4) return std::bit_cast<uint32_t>(static_cast<float>(value));
  const uint64_t sign = std::bit_cast<uint64_t>(value) >> 63 << 15;
  const int exponent = ExponentIn(*this, value);
  if (exponent > max_exponent) return sign | infinity();
  const int64_t steps =
      std::lrint(std::abs(value) * PowerOfTwo(mantissa_bits - exponent));
  return sign | (((exponent - min_exponent()) << mantissa_bits) + steps);
}

double Format::Ulp(double value) const {
  return std::ldexp(1.0, ExponentIn(*this, value) - mantissa_bits);
}

const Format& FindFormat(std::string_view name) {
  for (const Format& format : kFormats) {
    if (format.name == name) return format;
  }
  LOG(FATAL) << "the tests do not know the dtype " << name;
}

const Format& FindFormat(DLDataType type) {
  for (const Format& format : kFormats) {
    if (format.code == type.code && 8 * format.bytes == type.bits) {
      return format;
    }
  }
  LOG(FATAL) << "the tests do not know the dtype code " << int{type.code};
}

}  // namespace treefold::test
