// A batch's part of the tensors that have a number for each row.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_ROW_OPERANDS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_ROW_OPERANDS_H_

#include <cstddef>

#include "kernels/reduce/cpu/driver/job.h"
#include "kernels/reduce/cpu/routines.h"

namespace treefold::cpu {

// Copies the inputs to the workspace.
RowFacts ReadRowFacts(const Job& job, Batch batch, std::byte* workspace);

// Calls the routines' `finish`, and stores each row's results.
void FinishRows(const Job& job, Batch batch, const RowFacts& facts,
                const void* reducers, void* epilogues, std::byte* workspace);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_ROW_OPERANDS_H_
