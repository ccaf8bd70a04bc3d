// What the steps of sharded calls share with whole ones.

#ifndef TREEFOLD_BACKEND_RUNTIME_STAGES_H_
#define TREEFOLD_BACKEND_RUNTIME_STAGES_H_

#include <array>
#include <cstddef>

#include "absl/status/statusor.h"
#include "backend/runtime/runtime.h"
#include "kernels/kernel.h"

namespace treefold {

absl::StatusOr<const KernelEntry*> FindKernel(const Call& call);

// What planning needs. It reads no data pointer.
absl::Status CheckStrides(const Call& call);

// Of a call's tensors. An input that is left out has an empty one.
struct Extents {
  std::array<Extent, kMaxInputs> inputs;
  std::array<Extent, kMaxOutputs> outputs;
};

// What running needs: that too, and outputs that overlap nothing.
absl::Status CheckMemory(const Call& call, Extents& extents);

// Leaves room to align whatever address the caller supplies.
size_t PaddedScratchBytes(size_t bytes);

// What an AlignedScratch gives.
absl::StatusOr<void*> TakeScratch(ScratchSource source, size_t bytes);

void CountServed(const Call& call);

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_RUNTIME_STAGES_H_
