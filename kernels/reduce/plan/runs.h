// How an operand's elements follow one another along a row.

#ifndef TREEFOLD_KERNELS_REDUCE_PLAN_RUNS_H_
#define TREEFOLD_KERNELS_REDUCE_PLAN_RUNS_H_

#include <cstdint>

#include "kernels/reduce/plan/plan.h"

namespace treefold {

// The length of the operand's runs: the aligned ranges of positions that are
// evenly spaced in memory. It can exceed the inner axis, since the planner
// merges only axes that every operand allows.
inline int64_t UnbrokenLength(const ReducePlan& plan, int operand) {
  const Axis* axes = plan.reduced().axes;
  int64_t length = axes[0].size;
  for (int i = 1; i < plan.reduced_rank &&
                  axes[i].strides[operand] == length * axes[0].strides[operand];
       ++i) {
    length *= axes[i].size;
  }
  return length;
}

inline bool IsUnbroken(const ReducePlan& plan, int operand) {
  return plan.reduced_rank == 1 ||
         UnbrokenLength(plan, operand) == plan.row_length;
}

// Runs of the tree's positions that lie side by side in memory, as the channels
// of a channels-last image do. Gathering several of them is a transposition.
struct InterleavedRuns {
  int axis;  // The reduced one that numbers them, or 0 if there are none.
  int64_t length;
};

inline InterleavedRuns FindInterleavedRuns(const ReducePlan& plan,
                                           int operand) {
  const Axis* axes = plan.reduced().axes;
  int64_t length = 1;
  for (int i = 0; i < plan.reduced_rank; length *= axes[i++].size) {
    if (axes[i].strides[operand] == 1) return {i, length};
  }
  return {};
}

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_PLAN_RUNS_H_
