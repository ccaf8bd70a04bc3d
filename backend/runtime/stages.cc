#include "backend/runtime/stages.h"

#include <array>
#include <memory>

#include "backend/registry/builtin.h"
#include "backend/runtime/stats.h"
#include "kernels/cuda/cuda_kernels.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {

void CountServed(const Call& call) {
  CountServed(static_cast<int>(call.op - Catalog().data()));
}

size_t PaddedScratchBytes(size_t bytes) {
  return bytes == 0 ? 0 : bytes + kScratchAlignment - 1;
}

absl::StatusOr<const KernelEntry*> FindKernel(const Call& call) {
  if (call.device.type == DeviceType::kCuda) {
    TREEFOLD_RETURN_IF_ERROR(CheckCudaDevice(call.device.index));
  }
  const KernelEntry* entry =
      BuiltinRegistry().Find(*call.method, call.kernel_dtype, call.device.type);
  if (entry != nullptr) return entry;
  return absl::UnavailableError(Message(
      "this build of treefold has no %s kernels", Name(call.device.type)));
}

absl::Status CheckStrides(const Call& call) {
  for (const TensorView* input : call.inputs) {
    if (input != nullptr) TREEFOLD_RETURN_IF_ERROR(CheckStrides(*input));
  }
  for (const TensorView& output : call.outputs) {
    TREEFOLD_RETURN_IF_ERROR(CheckStrides(output));
  }
  return absl::OkStatus();
}

absl::Status CheckMemory(const Call& call, Extents& extents) {
  const size_t num_inputs = call.op->inputs.size();
  for (size_t i = 0; i < num_inputs; ++i) {
    extents.inputs[i] = {};
    if (call.inputs[i] == nullptr) continue;
    TREEFOLD_ASSIGN_OR_RETURN(extent, ExtentOf(*call.inputs[i]));
    extents.inputs[i] = extent;
  }
  const auto overlap = [](size_t output, std::string_view other) {
    return absl::FailedPreconditionError(
        Message("output %d shares memory with %s", output, other));
  };
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const TensorView& output = call.outputs[i];
    TREEFOLD_ASSIGN_OR_RETURN(extent, ExtentOf(output));
    if (MayOverlapItself(output)) {
      return absl::FailedPreconditionError(
          Message("elements of output %d share memory", i));
    }
    for (size_t input = 0; input < num_inputs; ++input) {
      if (extent.Overlaps(extents.inputs[input]) &&
          !(RulesOf(call.op->kind).runs_in_place &&
            IsSameView(output, *call.inputs[input]))) {
        return overlap(i, "an input");
      }
    }
    for (size_t other = 0; other < i; ++other) {
      if (extent.Overlaps(extents.outputs[other])) {
        return overlap(i, "another output");
      }
    }
    extents.outputs[i] = extent;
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
