// What the steps of sharded calls share with whole ones.

#ifndef TREEFOLD_BACKEND_RUNTIME_STAGES_H_
#define TREEFOLD_BACKEND_RUNTIME_STAGES_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "backend/runtime/runtime.h"
#include "kernels/kernel.h"

namespace treefold {

absl::StatusOr<const KernelEntry*> FindKernel(const Reduction& reduction);

// What planning needs. It reads no data pointer.
absl::Status CheckStrides(const Reduction& reduction,
                          absl::Span<const TensorView> outputs);

// What running needs: that too, and outputs that overlap nothing.
absl::Status CheckMemory(const Reduction& reduction,
                         absl::Span<const TensorView> outputs);

// Leaves room to align whatever address the caller supplies.
size_t PaddedScratchBytes(size_t bytes);

// What an AlignedScratch gives.
absl::StatusOr<void*> TakeScratch(ScratchSource source, size_t bytes);

void CountServed(const Reduction& reduction);

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_RUNTIME_STAGES_H_
