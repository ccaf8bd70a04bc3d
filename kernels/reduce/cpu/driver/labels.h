#ifndef TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_LABELS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_LABELS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/reduce/cpu/driver/job.h"

namespace treefold::cpu {

// The first label that is neither a position in its row nor the one to ignore.
std::optional<int64_t> FindLabelOutOfRange(const Job& job, int64_t row_length);

// Fills an array for each field of Label, each with room for 8 bytes a row. A
// label outside the job's positions gets the one past them, and the element 0.
void ReadLabels(const Job& job, int operand, Batch batch, std::byte* positions,
                std::byte* elements);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_LABELS_H_
