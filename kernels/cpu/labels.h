#ifndef TREEFOLD_KERNELS_CPU_LABELS_H_
#define TREEFOLD_KERNELS_CPU_LABELS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/cpu/job.h"

namespace treefold::cpu {

// The first label that is neither a position in its row nor the one to ignore.
std::optional<int64_t> FindLabelOutOfRange(const Job& job);

// Fills an array for each field of Label, for a batch whose labels are valid.
// Both have room for 8 bytes a row.
void ReadLabels(const Job& job, int operand, Batch batch, std::byte* positions,
                std::byte* elements);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_LABELS_H_
