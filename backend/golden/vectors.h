// golden.textproto as a constant table; golden.proto describes each field.

#ifndef TREEFOLD_BACKEND_GOLDEN_VECTORS_H_
#define TREEFOLD_BACKEND_GOLDEN_VECTORS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ops/dtype.h"

namespace treefold::golden {

struct Reduction {
  std::vector<int64_t> shape;
  std::vector<int64_t> axes;
  bool wide;
};

struct Recipe {
  std::string_view name;
  DType dtype;
  uint64_t base;
  uint64_t mask;
  std::vector<uint64_t> specials;
};

struct Vector {
  const Recipe& recipe;
  std::string_view op;
  std::optional<double> parameter;
  uint64_t digest;
};

// table_compiler.cc generates their definitions.
std::span<const Reduction> Reductions();
std::span<const Vector> Vectors();

}  // namespace treefold::golden

#endif  // TREEFOLD_BACKEND_GOLDEN_VECTORS_H_
