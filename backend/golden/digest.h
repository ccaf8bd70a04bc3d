// Makes the inputs of a golden vector, and digests the results, as golden.proto
// defines it.

#ifndef TREEFOLD_BACKEND_GOLDEN_DIGEST_H_
#define TREEFOLD_BACKEND_GOLDEN_DIGEST_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "backend/golden/vectors.h"
#include "ops/dtype.h"
#include "ops/role.h"

namespace treefold::golden {

// Of each element in row-major order. All the real parts come first.
using Bits = std::vector<uint64_t>;

struct Input {
  DType dtype;
  std::vector<int64_t> shape;
  Bits bits;
};

size_t NumElements(std::span<const int64_t> shape);

struct Signature {
  std::vector<Role> inputs;
  bool one_axis_or_all;
  bool is_map;
};

// Returns the bits of each of an op's outputs.
using Compute = std::function<std::vector<Bits>(std::span<const Input> inputs,
                                                const Reduction& reduction)>;

uint64_t DigestOf(std::span<const Reduction> reductions, const Recipe& recipe,
                  const Signature& signature, const Compute& compute);

}  // namespace treefold::golden

#endif  // TREEFOLD_BACKEND_GOLDEN_DIGEST_H_
