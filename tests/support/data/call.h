#ifndef TREEFOLD_TESTS_SUPPORT_DATA_CALL_H_
#define TREEFOLD_TESTS_SUPPORT_DATA_CALL_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tests/support/data/tensor.h"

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
  // The inputs after the first. Absent ones are empty, or left off the end.
  std::vector<std::optional<Tensor>> others;
  std::optional<double> parameter;
  std::vector<double> attributes;  // Or else all of them, in the op's order.
  std::optional<Format> dtype;

  // In place of the usual types of the results for each row.
  std::optional<Format> floats;
  std::optional<Format> integers;
  // The most that are asked for, where outputs are optional.
  int max_outputs = 4;

  // Nothing from here on may change a result.
  Layout output;
  Guard guard = Guard::kAfter;
  int threads = 1;
  Pool pool = Pool::kInTurn;
  // Whether every thread flushes subnormals and rounds upward.
  bool odd_float_mode = false;
  // If there are any, the one axis is cut into shards of these lengths.
  std::vector<int64_t> shards;

  // What the data is read as.
  const Format& format() const {
    return dtype.has_value() ? *dtype : input.format();
  }

  Format RowFormat(const Format& usual) const {
    const std::optional<Format>& asked = usual.is_integer() ? integers : floats;
    return asked.has_value() && !usual.is_complex() ? *asked : usual;
  }
};

using Outputs = std::vector<Tensor>;

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DATA_CALL_H_
