#ifndef TREEFOLD_TESTS_SUPPORT_DEVICE_ATTRIBUTES_H_
#define TREEFOLD_TESTS_SUPPORT_DEVICE_ATTRIBUTES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "backend/api/treefold.h"

namespace treefold::test {

// An op's first attributes, with these values in place of the defaults.
inline std::vector<treefold_attribute> NamedAttributes(
    int32_t op, std::span<const double> values) {
  std::vector<treefold_attribute> named;
  treefold_signature signature;
  if (treefold_describe_signature(op, &signature) != TREEFOLD_OK) return named;
  for (const double value : values) {
    treefold_attribute attribute = signature.attributes[named.size()];
    if (attribute.type == TREEFOLD_REAL) {
      attribute.value.real = value;
    } else {
      attribute.value.integer = static_cast<int64_t>(value);
    }
    named.push_back(attribute);
  }
  return named;
}

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DEVICE_ATTRIBUTES_H_
