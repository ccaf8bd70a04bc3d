#ifndef TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_DRIVER_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_DRIVER_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "kernels/reduce/cpu/driver/job.h"
#include "kernels/resources.h"

namespace treefold::cpu {

// Runs every pass of every batch. `scratch` has ScratchBytes(job.schedule).
void Drive(const Job& job, const Workers& workers, std::byte* scratch);

// A batch, with functions that process all its positions on the schedule's
// threads.
struct BatchWork {
  Batch batch;
  std::byte* workspace;  // `fold` leaves its totals here.
  absl::FunctionRef<void(const Pass& pass, const void* reducers)> fold;
  absl::FunctionRef<void(const void* reducers, const void* epilogues)> epilogue;
};

// The same, but `visit` decides what is done with each batch.
void Drive(const Job& job, const Workers& workers, std::byte* scratch,
           absl::FunctionRef<void(const BatchWork&)> visit);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_DRIVER_H_
