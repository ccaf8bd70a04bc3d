// How an operand lies in memory, against how the routines want it.

#ifndef TREEFOLD_KERNELS_CPU_FORMS_H_
#define TREEFOLD_KERNELS_CPU_FORMS_H_

#include <cstdint>

#include "kernels/cpu/mover.h"
#include "kernels/cpu/routines.h"
#include "kernels/plan/plan.h"

namespace treefold::cpu {

inline DType StoredType(const Plan& plan, int operand) {
  return operand < kFirstOutput ? plan.inputs[operand].dtype
                                : plan.outputs[operand - kFirstOutput].dtype;
}

// Of an operand that has a number for each element.
inline DType WantedType(const Plan& plan, const Footprint& footprint,
                        int operand) {
  return operand < kFirstOutput && plan.inputs[operand].role != Role::kData
             ? footprint.accumulator()
             : footprint.element;
}

// Whether the routines can take such an operand's bytes as they are.
inline bool NeedsNoConversion(const Plan& plan, const Footprint& footprint,
                              int operand) {
  const DType stored = StoredType(plan, operand);
  const bool is_data =
      operand < kFirstOutput && plan.inputs[operand].role == Role::kData;
  return KeepsBits(stored, WantedType(plan, footprint, operand)) &&
         (!is_data || KeepsBits(stored, plan.dtype));
}

// The operand steps evenly through aligned runs of this many positions. Other
// operands may have kept axes apart that it could merge.
inline int64_t UnbrokenLength(const Plan& plan, int operand) {
  const Axis* axes = plan.reduced().axes;
  int64_t length = axes[0].size;
  for (int i = 1; i < plan.reduced_rank &&
                  axes[i].strides[operand] == length * axes[0].strides[operand];
       ++i) {
    length *= axes[i].size;
  }
  return length;
}

inline bool IsUnbroken(const Plan& plan, int operand) {
  return plan.reduced_rank == 1 ||
         UnbrokenLength(plan, operand) == plan.row_length;
}

// Runs of the tree's positions that lie side by side in memory, as the channels
// of a channels-last image do. Gathering several of them is a transposition.
struct InterleavedRuns {
  int axis;  // The reduced one that numbers them, or 0 if there are none.
  int64_t length;
};

inline InterleavedRuns FindInterleavedRuns(const Plan& plan, int operand) {
  const Axis* axes = plan.reduced().axes;
  int64_t length = 1;
  for (int i = 0; i < plan.reduced_rank; length *= axes[i++].size) {
    if (axes[i].strides[operand] == 1) return {i, length};
  }
  return {};
}

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_FORMS_H_
