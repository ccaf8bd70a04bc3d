#include "backend/runtime/stages.h"

#include <array>
#include <memory>

#include "backend/registry/builtin.h"
#include "backend/runtime/stats.h"
#include "kernels/cuda/cuda_kernels.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {

void CountServed(const Reduction& reduction) {
  CountServed(static_cast<int>(reduction.op - Catalog().data()));
}

size_t PaddedScratchBytes(size_t bytes) {
  return bytes == 0 ? 0 : bytes + kScratchAlignment - 1;
}

absl::StatusOr<const KernelEntry*> FindKernel(const Reduction& reduction) {
  const TensorView& input = reduction.input();
  if (input.device.type == DeviceType::kCuda) {
    TREEFOLD_RETURN_IF_ERROR(CheckCudaDevice(input.device.index));
  }
  const KernelEntry* entry = BuiltinRegistry().Find(
      *reduction.method(), DataTypeOf(reduction), input.device.type);
  if (entry != nullptr) return entry;
  return absl::UnavailableError(Message(
      "this build of treefold has no %s kernels", Name(input.device.type)));
}

absl::Status CheckStrides(const Reduction& reduction,
                          absl::Span<const TensorView> outputs) {
  for (const TensorView* input : reduction.inputs) {
    if (input != nullptr) TREEFOLD_RETURN_IF_ERROR(CheckStrides(*input));
  }
  for (const TensorView& output : outputs) {
    TREEFOLD_RETURN_IF_ERROR(CheckStrides(output));
  }
  return absl::OkStatus();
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
          Message("elements of output %d share memory", i));
    }
    for (size_t other = 0; other < count; ++other) {
      if (!extent.Overlaps(extents[other])) continue;
      return absl::FailedPreconditionError(
          Message("output %d shares memory with %s", i,
                  other < num_inputs ? "an input" : "another output"));
    }
    extents[count++] = extent;
  }
  return absl::OkStatus();
}

absl::StatusOr<void*> TakeScratch(ScratchSource source, size_t bytes) {
  if (bytes == 0) return nullptr;
  size_t space = PaddedScratchBytes(bytes);
  void* scratch = source(space);
  if (scratch == nullptr) {
    return absl::ResourceExhaustedError(
        Message("could not get %d bytes of scratch", space));
  }
  return std::align(kScratchAlignment, bytes, scratch, space);
}

}  // namespace treefold
