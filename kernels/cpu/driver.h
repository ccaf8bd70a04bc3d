#ifndef TREEFOLD_KERNELS_CPU_DRIVER_H_
#define TREEFOLD_KERNELS_CPU_DRIVER_H_

#include <cstddef>

#include "kernels/cpu/job.h"
#include "kernels/resources.h"

namespace treefold::cpu {

// Runs every pass of every batch. `scratch` has ScratchBytes(job.schedule).
void Drive(const Job& job, const Workers& workers, std::byte* scratch);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_DRIVER_H_
