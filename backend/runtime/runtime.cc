#include "backend/runtime/runtime.h"

#include <algorithm>
#include <array>
#include <memory>

#include "absl/strings/str_format.h"
#include "backend/registry/builtin.h"
#include "backend/runtime/stages.h"
#include "backend/runtime/stats.h"
#include "kernels/kernel.h"
#include "kernels/plan/planner.h"
#include "ops/status_macros.h"

namespace treefold {

void CountServed(const Reduction& reduction) {
  CountServed(static_cast<int>(reduction.op - Catalog().data()));
}

size_t Padded(size_t bytes) {
  return bytes == 0 ? 0 : bytes + kScratchAlignment - 1;
}

absl::StatusOr<const KernelEntry*> FindKernel(const Reduction& reduction) {
  const TensorView& input = reduction.input();
  const KernelEntry* entry = BuiltinRegistry().Find(
      *reduction.method(), DataTypeOf(reduction), input.device.type);
  if (entry != nullptr) return entry;
  return absl::UnavailableError(absl::StrFormat(
      "this build of treefold has no %s kernels", Name(input.device.type)));
}

absl::Status CheckMemory(const Reduction& reduction,
                         absl::Span<const TensorView> outputs) {
  std::array<Extent, kMaxOperands> extents;
  size_t count = 0;
  for (size_t i = 0; i < reduction.op->inputs.size(); ++i) {
    if (reduction.inputs[i] == nullptr) continue;
    TREEFOLD_ASSIGN_OR_RETURN(extent, ExtentOf(*reduction.inputs[i]));
    extents[count++] = extent;
  }
  const size_t num_inputs = count;
  for (size_t i = 0; i < outputs.size(); ++i) {
    TREEFOLD_ASSIGN_OR_RETURN(extent, ExtentOf(outputs[i]));
    if (MayOverlapItself(outputs[i])) {
      return absl::FailedPreconditionError(
          absl::StrFormat("elements of output %d share memory", i));
    }
    for (size_t other = 0; other < count; ++other) {
      if (!extent.Overlaps(extents[other])) continue;
      return absl::FailedPreconditionError(
          absl::StrFormat("output %d shares memory with %s", i,
                          other < num_inputs ? "an input" : "another output"));
    }
    extents[count++] = extent;
  }
  return absl::OkStatus();
}

absl::StatusOr<void*> TakeScratch(ScratchSource source, size_t bytes) {
  if (bytes == 0) return nullptr;
  size_t space = Padded(bytes);
  void* scratch = source(space);
  if (scratch == nullptr) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("could not get %d bytes of scratch", space));
  }
  return std::align(kScratchAlignment, bytes, scratch, space);
}

namespace {

bool IsEmpty(absl::Span<const TensorView> outputs) {
  return std::ranges::all_of(outputs, &TensorView::empty);
}

absl::Status Launch(const Kernel& kernel, const Plan& plan,
                    const Resources& resources, ScratchSource get_scratch) {
  return kernel.Run(plan, resources, [&](size_t bytes) {
    return TakeScratch(get_scratch, bytes);
  });
}

}  // namespace

absl::Status Run(const Reduction& reduction,
                 absl::Span<const TensorView> outputs,
                 const Resources& resources, ScratchSource get_scratch) {
  TREEFOLD_RETURN_IF_ERROR(CheckOutputs(reduction, outputs));
  TREEFOLD_RETURN_IF_ERROR(CheckMemory(reduction, outputs));
  TREEFOLD_ASSIGN_OR_RETURN(entry, FindKernel(reduction));
  if (!IsEmpty(outputs)) {
    TREEFOLD_RETURN_IF_ERROR(Launch(*entry->kernel,
                                    MakePlan(reduction, outputs, entry->order),
                                    resources, get_scratch));
  }
  CountServed(reduction);
  return absl::OkStatus();
}

absl::StatusOr<size_t> ScratchBytes(const Reduction& reduction,
                                    absl::Span<const TensorView> outputs,
                                    const Resources& resources) {
  TREEFOLD_RETURN_IF_ERROR(CheckOutputs(reduction, outputs));
  TREEFOLD_ASSIGN_OR_RETURN(entry, FindKernel(reduction));
  if (IsEmpty(outputs)) return 0;
  TREEFOLD_ASSIGN_OR_RETURN(
      bytes, entry->kernel->ScratchBytes(
                 MakePlan(reduction, outputs, entry->order), resources));
  return Padded(bytes);
}

}  // namespace treefold
