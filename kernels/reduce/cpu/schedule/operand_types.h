// The type that an operand has in memory, and the type that the routines want.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_OPERAND_TYPES_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_OPERAND_TYPES_H_

#include "kernels/cpu/copier.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/plan/plan.h"
#include "kernels/reduce/plan/runs.h"

namespace treefold::cpu {

inline DType StoredType(const ReducePlan& plan, int operand) {
  return operand < kFirstOutput ? plan.inputs[operand].dtype
                                : plan.outputs[operand - kFirstOutput].dtype;
}

// Of an operand that has a number for each element.
inline DType WantedType(const ReducePlan& plan, const Footprint& footprint,
                        int operand) {
  return operand < kFirstOutput && plan.inputs[operand].role != Role::kData
             ? footprint.accumulator()
             : footprint.element;
}

// Whether the routines can take such an operand's bytes as they are.
inline bool NeedsNoConversion(const ReducePlan& plan,
                              const Footprint& footprint, int operand) {
  const DType stored = StoredType(plan, operand);
  const bool is_data =
      operand < kFirstOutput && plan.inputs[operand].role == Role::kData;
  return KeepsBits(stored, WantedType(plan, footprint, operand)) &&
         (!is_data || KeepsBits(stored, plan.dtype));
}

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SCHEDULE_OPERAND_TYPES_H_
