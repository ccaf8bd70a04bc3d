#ifndef TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_JOB_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_JOB_H_

#include <cstddef>
#include <cstdint>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/schedule/operand_types.h"
#include "kernels/reduce/cpu/schedule/schedule.h"
#include "kernels/reduce/plan/plan.h"

namespace treefold::cpu {

// One call. Every thread reads it.
struct Job {
  const ReducePlan& plan;
  const Routines& routines;
  Schedule schedule;
  // Where the plan starts in a row that labels count along.
  int64_t offset = 0;

  const Axis& batch_axis() const {
    return plan.kept().axes[schedule.batch_axis];
  }

  // From one row's number to the next one's in a batch.
  int64_t row_step() const {
    return schedule.batch_axis == 0 ? 1 : plan.kept().inner().size;
  }

  // Where an operand's part of a row begins. Only outputs are written to.
  std::byte* RowAddress(int operand, int64_t row) const {
    const void* base = nullptr;
    if (operand >= kFirstOutput) {
      base = plan.outputs[operand - kFirstOutput].data;
    } else {
      const Input& input = plan.inputs[operand];
      base = input.is_absent ? &input.filler : input.data;
    }
    return static_cast<std::byte*>(const_cast<void*>(base)) +
           plan.kept().Offset(row, operand) *
               Info(StoredType(plan, operand)).bytes;
  }
};

// Neighbouring rows on the schedule's batch axis.
struct Batch {
  int64_t first_row;
  int64_t rows;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_JOB_H_
