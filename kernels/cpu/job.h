#ifndef TREEFOLD_KERNELS_CPU_JOB_H_
#define TREEFOLD_KERNELS_CPU_JOB_H_

#include <cstdint>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/schedule.h"
#include "kernels/plan/plan.h"

namespace treefold::cpu {

// One call. Every thread reads it.
struct Job {
  const Plan& plan;
  const Routines& routines;
  Schedule schedule;

  const Axis& batch_axis() const {
    return plan.kept().axes[schedule.batch_axis];
  }
};

// Neighbouring rows on the schedule's batch axis.
struct Batch {
  int64_t first_row;
  int64_t rows;
};

// Positions in a row.
struct Range {
  int64_t first;
  int64_t length;

  int64_t end() const { return first + length; }
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_JOB_H_
