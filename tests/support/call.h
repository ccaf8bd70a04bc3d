#ifndef TREEFOLD_TESTS_SUPPORT_CALL_H_
#define TREEFOLD_TESTS_SUPPORT_CALL_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "tests/support/tensor.h"

namespace treefold::test {

enum class Pool : uint8_t {
  kInTurn,   // The caller runs the tasks one by one, in shuffled order.
  kSpawned,  // New threads take them, in shuffled order.
  kLibrary,  // The library's own.
};

// The end of each buffer that touches memory which faults.
enum class Guard : uint8_t { kAfter, kBefore };

struct Call {
  std::string_view op;
  const Tensor& input;
  Axes axes;
  bool keepdims = false;
  // Whether values for each row are left in the accumulator's type.
  bool wide = false;

  // Nothing from here on may change a result.
  Layout output;
  Guard guard = Guard::kAfter;
  int threads = 1;
  Pool pool = Pool::kInTurn;
  // Whether every thread flushes subnormals and rounds upward.
  bool odd_float_mode = false;
};

using Outputs = std::vector<Tensor>;

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_CALL_H_
