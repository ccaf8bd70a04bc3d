#ifndef TREEFOLD_OPS_ROLE_H_
#define TREEFOLD_OPS_ROLE_H_

#include <cstdint>

namespace treefold {

// What an input is to an op, whose inputs come in this order.
// catalog/schema.bzl describes each.
enum class Role : uint8_t { kData, kCoefficient, kLabels, kRow };

constexpr bool IsForEachElement(Role role) { return role < Role::kLabels; }

}  // namespace treefold

#endif  // TREEFOLD_OPS_ROLE_H_
