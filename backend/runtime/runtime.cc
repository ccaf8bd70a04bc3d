#include "backend/runtime/runtime.h"

#include <algorithm>

#include "backend/runtime/stages.h"
#include "kernels/kernel.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

bool IsEmpty(absl::Span<const TensorView> outputs) {
  return std::ranges::all_of(outputs, &TensorView::empty);
}

}  // namespace

absl::Status Run(const Call& call, const Resources& resources,
                 ScratchSource get_scratch) {
  TREEFOLD_RETURN_IF_ERROR(CheckOutputs(call));
  Extents extents;
  TREEFOLD_RETURN_IF_ERROR(CheckMemory(call, extents));
  TREEFOLD_ASSIGN_OR_RETURN(entry, FindKernel(call));
  if (!IsEmpty(call.outputs)) {
    TREEFOLD_RETURN_IF_ERROR(entry->kernel->Run(
        call, resources,
        [&](size_t bytes) { return TakeScratch(get_scratch, bytes); }));
  }
  CountServed(call);
  return absl::OkStatus();
}

absl::StatusOr<size_t> ScratchBytes(const Call& call,
                                    const Resources& resources) {
  TREEFOLD_RETURN_IF_ERROR(CheckOutputs(call));
  TREEFOLD_RETURN_IF_ERROR(CheckStrides(call));
  TREEFOLD_ASSIGN_OR_RETURN(entry, FindKernel(call));
  if (IsEmpty(call.outputs)) return 0;
  TREEFOLD_ASSIGN_OR_RETURN(bytes,
                            entry->kernel->ScratchBytes(call, resources));
  return PaddedScratchBytes(bytes);
}

}  // namespace treefold
