// The functions of the C ABI that take a treefold_call.

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "backend/api/dlpack_view.h"
#include "backend/api/errors.h"
#include "backend/api/treefold.h"
#include "backend/runtime/runtime.h"
#include "backend/runtime/thread_pool.h"
#include "ops/inference.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

static_assert(TREEFOLD_MAX_RANK == kMaxRank);

constexpr treefold_resources kNoResources = {};

absl::StatusOr<AxisSet> AxesOf(const treefold_call& call, int rank) {
  if (call.num_axes == TREEFOLD_ALL_AXES) return AxisSet::All(rank);
  TREEFOLD_RETURN_IF_ERROR(CheckRange("num_axes", call.num_axes, 0, INT32_MAX));
  if (call.num_axes > 0) {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(call.axes, "axes"));
  }
  return AxisSet::Of({call.axes, static_cast<size_t>(call.num_axes)}, rank);
}

absl::StatusOr<Reduction> ReductionOf(const treefold_call* call) {
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(call, "call"));
  TREEFOLD_RETURN_IF_ERROR(
      CheckRange("abi_version", call->abi_version, 1, TREEFOLD_ABI_VERSION));
  const absl::Span<const Op> ops = Catalog();
  TREEFOLD_RETURN_IF_ERROR(CheckRange("op", call->op, 0, std::ssize(ops) - 1));
  TREEFOLD_RETURN_IF_ERROR(CheckRange("num_inputs", call->num_inputs, 1, 1));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(call->inputs, "inputs"));
  TensorView input;
  TREEFOLD_RETURN_IF_ERROR(FromDLPack(call->inputs[0], input));
  TREEFOLD_ASSIGN_OR_RETURN(axes, AxesOf(*call, input.rank()));
  const Reduction reduction = {&ops[call->op], input, axes,
                               call->keepdims != 0};
  TREEFOLD_RETURN_IF_ERROR(CheckReduction(reduction));
  return reduction;
}

// Checks and translates the arguments, and hands them to `action`.
absl::Status WithCall(const treefold_call* call, const treefold_resources& lent,
                      auto action) {
  TREEFOLD_ASSIGN_OR_RETURN(reduction, ReductionOf(call));
  const int num_outputs = reduction.op->num_outputs;
  TREEFOLD_RETURN_IF_ERROR(
      CheckRange("num_outputs", call->num_outputs, num_outputs, num_outputs));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(call->outputs, "outputs"));
  std::array<TensorView, kMaxOutputs> outputs;
  for (int i = 0; i < num_outputs; ++i) {
    if (const absl::Status error = FromDLPack(call->outputs[i], outputs[i]);
        !error.ok()) {
      return {error.code(),
              absl::StrFormat("output %d: %s", i, error.message())};
    }
  }
  const Resources resources = {
      .workers = lent.parallel_for == nullptr
                     ? DefaultWorkers()
                     : Workers{lent.parallel_for, lent.context,
                               std::max(lent.num_threads, 1)},
      .device_index = reduction.input.device.index,
      .stream = lent.stream};
  return action(reduction, absl::MakeConstSpan(outputs.data(), num_outputs),
                resources);
}

absl::Status InferOutput(const treefold_call* call, int output,
                         treefold_output_spec* spec) {
  TREEFOLD_ASSIGN_OR_RETURN(reduction, ReductionOf(call));
  TREEFOLD_RETURN_IF_ERROR(
      CheckRange("output", output, 0, reduction.op->num_outputs - 1));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(spec, "spec"));
  const Shape shape = OutputShape(reduction);
  spec->dtype = ToDLPack(OutputDType(reduction, output));
  spec->ndim = static_cast<int32_t>(shape.size());
  std::ranges::copy(shape, spec->shape);
  return absl::OkStatus();
}

absl::Status CountScratch(const treefold_call* call,
                          const treefold_resources& lent, size_t* bytes) {
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(bytes, "bytes"));
  return WithCall(call, lent, [&](const auto&... arguments) {
    const absl::StatusOr<size_t> needed = ScratchBytes(arguments...);
    if (needed.ok()) *bytes = *needed;
    return needed.status();
  });
}

absl::Status RunCall(const treefold_call* call,
                     const treefold_resources& lent) {
  return WithCall(
      call, lent,
      [&](const Reduction& reduction, auto outputs,
          const Resources& resources) {
        const bool on_cpu = reduction.input.device.type == DeviceType::kCpu;
        if (!on_cpu) {
          TREEFOLD_RETURN_IF_ERROR(
              CheckNotNull(lent.get_scratch, "get_scratch"));
        }
        std::unique_ptr<std::byte[]> heap;
        return Run(reduction, outputs, resources, [&](size_t bytes) -> void* {
          if (lent.get_scratch != nullptr) {
            return lent.get_scratch(lent.context, bytes);
          }
          heap = std::make_unique_for_overwrite<std::byte[]>(bytes);
          return heap.get();
        });
      });
}

const treefold_resources& OrNone(const treefold_resources* resources) {
  return resources == nullptr ? kNoResources : *resources;
}

}  // namespace
}  // namespace treefold

treefold_status treefold_infer_output(const treefold_call* call, int32_t output,
                                      treefold_output_spec* spec) {
  return treefold::Guarded(
      [&] { return treefold::InferOutput(call, output, spec); });
}

treefold_status treefold_scratch_bytes(const treefold_call* call,
                                       const treefold_resources* resources,
                                       size_t* bytes) {
  return treefold::Guarded([&] {
    return treefold::CountScratch(call, treefold::OrNone(resources), bytes);
  });
}

treefold_status treefold_run(const treefold_call* call,
                             const treefold_resources* resources) {
  return treefold::Guarded(
      [&] { return treefold::RunCall(call, treefold::OrNone(resources)); });
}
