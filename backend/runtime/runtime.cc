#include "backend/runtime/runtime.h"

#include <algorithm>

#include "backend/runtime/stages.h"
#include "kernels/kernel.h"
#include "kernels/plan/planner.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

bool IsEmpty(absl::Span<const TensorView> outputs) {
  return std::ranges::all_of(outputs, &TensorView::empty);
}

}  // namespace

absl::Status Run(const Reduction& reduction,
                 absl::Span<const TensorView> outputs,
                 const Resources& resources, ScratchSource get_scratch) {
  TREEFOLD_RETURN_IF_ERROR(CheckOutputs(reduction, outputs));
  TREEFOLD_RETURN_IF_ERROR(CheckMemory(reduction, outputs));
  TREEFOLD_ASSIGN_OR_RETURN(entry, FindKernel(reduction));
  if (!IsEmpty(outputs)) {
    TREEFOLD_RETURN_IF_ERROR(entry->kernel->Run(
        MakePlan(reduction, outputs, entry->order), resources,
        [&](size_t bytes) { return TakeScratch(get_scratch, bytes); }));
  }
  CountServed(reduction);
  return absl::OkStatus();
}

absl::StatusOr<size_t> ScratchBytes(const Reduction& reduction,
                                    absl::Span<const TensorView> outputs,
                                    const Resources& resources) {
  TREEFOLD_RETURN_IF_ERROR(CheckOutputs(reduction, outputs));
  TREEFOLD_RETURN_IF_ERROR(CheckStrides(reduction, outputs));
  TREEFOLD_ASSIGN_OR_RETURN(entry, FindKernel(reduction));
  if (IsEmpty(outputs)) return 0;
  TREEFOLD_ASSIGN_OR_RETURN(
      bytes, entry->kernel->ScratchBytes(
                 MakePlan(reduction, outputs, entry->order), resources));
  return PaddedScratchBytes(bytes);
}

}  // namespace treefold
