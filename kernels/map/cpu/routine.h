// What a map's driver, which is compiled once, asks of its loop, which is
// compiled for each function, target and element type.

#ifndef TREEFOLD_KERNELS_MAP_CPU_ROUTINE_H_
#define TREEFOLD_KERNELS_MAP_CPU_ROUTINE_H_

#include <array>
#include <cstdint>
#include <string_view>

#include "kernels/cpu/lines.h"
#include "kernels/plan/indexer.h"
#include "ops/dtype.h"

namespace treefold::cpu {

// `lines` lines of `length` elements, in each operand.
struct MapPanel {
  int64_t lines;
  int64_t length;
  std::array<Lines, kMaxOperands> operands;
  // Such an input has one accumulator for each line, in place of its elements.
  std::array<bool, kMaxInputs> is_constant;
  const double* attributes;
};

struct MapRoutine {
  std::string_view function;
  DType element;
  int cost;  // The time for an element, in units of an addition's.
  const CopyTable* copy_table;
  void (*loop)(const MapPanel& panel);
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_MAP_CPU_ROUTINE_H_
