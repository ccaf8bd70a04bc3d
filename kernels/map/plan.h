#ifndef TREEFOLD_KERNELS_MAP_PLAN_H_
#define TREEFOLD_KERNELS_MAP_PLAN_H_

#include <cstdint>
#include <span>

#include "kernels/plan/indexer.h"
#include "ops/call.h"
#include "ops/dtype.h"
#include "ops/limits.h"

namespace treefold {

// A checked map as plain data, for either device.
struct MapPlan {
  struct Operand {
    void* data;
    DType dtype;
    bool is_host_number;
  };

  std::span<const Axis> used_axes() const { return {axes, axes + rank}; }

  // Calls visit(number) for each input, and then each output.
  void ForEachOperand(const auto& visit) const {
    for (int i = 0; i < num_inputs; ++i) visit(i);
    for (int i = 0; i < num_outputs; ++i) visit(kFirstOutput + i);
  }

  Operand operands[kMaxOperands];
  int num_inputs;
  int num_outputs;
  double attributes[kMaxAttributes];
  DType dtype;    // Of the outputs. Inputs go straight to its accumulator.
  int64_t count;  // Of an output's elements: at least 1.
  // In the first output's memory order, innermost first. Axes of size 1 are
  // dropped, and neighbours that step evenly in every operand are merged.
  int rank;  // At least 1.
  Axis axes[kMaxRank];
};

// The call is not empty. Allocates nothing, and reads no data.
MapPlan MakeMapPlan(const Call& call);

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_MAP_PLAN_H_
