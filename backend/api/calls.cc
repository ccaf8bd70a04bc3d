// The functions of the C ABI that take a treefold_call.

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "backend/api/dlpack_view.h"
#include "backend/api/errors.h"
#include "backend/api/shard_calls.h"
#include "backend/api/treefold.h"
#include "backend/runtime/runtime.h"
#include "backend/runtime/thread_pool.h"
#include "kernels/cuda/cuda_kernels.h"
#include "ops/inference.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

static_assert(TREEFOLD_MAX_RANK == kMaxRank);

constexpr treefold_resources kNoResources = {};

absl::StatusOr<AxisSet> AxesOf(const treefold_call& call, int rank) {
  if (call.num_axes == TREEFOLD_ALL_AXES) return AxisSet::All(rank);
  TREEFOLD_RETURN_IF_ERROR(
      CheckRange("num_axes", call.num_axes, TREEFOLD_ALL_AXES, INT32_MAX));
  if (call.num_axes > 0) {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(call.axes, "axes"));
  }
  return AxisSet::Of({call.axes, static_cast<size_t>(call.num_axes)}, rank);
}

absl::Status Numbered(std::string_view what, int number,
                      const absl::Status& error) {
  return {error.code(), Message("%s %d: %s", what, number, error.message())};
}

const treefold_shard* ShardOf(const treefold_call& call) {
  return call.abi_version >= 2 ? call.shard : nullptr;
}

// DLPack gives managed memory the device_id 0, whichever GPU works on it.
bool IsOnAnyGpu(const DLTensor& tensor) {
  return tensor.device.device_type == kDLCUDAManaged &&
         tensor.device.device_id == 0;
}

int GpuOf(const treefold_call& call, void* stream) {
  for (const DLTensor& input : std::span(call.inputs, call.num_inputs)) {
    if (input.ndim != TREEFOLD_ABSENT && !IsOnAnyGpu(input)) {
      return input.device.device_id;
    }
  }
  return CudaDeviceOf(stream);
}

// A call's op and inputs, translated.
class Request {
 public:
  Request() = default;
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  absl::Status Read(const treefold_call* call, void* stream = nullptr) {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(call, "call"));
    TREEFOLD_RETURN_IF_ERROR(
        CheckRange("abi_version", call->abi_version, 1, TREEFOLD_ABI_VERSION));
    const std::span<const Op> ops = Catalog();
    TREEFOLD_RETURN_IF_ERROR(
        CheckRange("op", call->op, 0, std::ssize(ops) - 1));
    reduction_.op = &ops[call->op];
    reduction_.keepdims = call->keepdims != 0;
    reduction_.parameter = reduction_.op->default_parameter;
    TREEFOLD_RETURN_IF_ERROR(ReadInputs(*call, stream));
    TREEFOLD_ASSIGN_OR_RETURN(axes, AxesOf(*call, reduction_.input().rank()));
    reduction_.axes = axes;
    if (call->abi_version >= 2) TREEFOLD_RETURN_IF_ERROR(ReadOptions(*call));
    if (const treefold_shard* shard = ShardOf(*call)) {
      TREEFOLD_RETURN_IF_ERROR(
          CheckRange("row_length", shard->row_length, 0, INT64_MAX));
      reduction_.whole_length = shard->row_length;
    }
    return CheckReduction(reduction_);
  }

  const Reduction& reduction() const { return reduction_; }

 private:
  absl::Status ReadInputs(const treefold_call& call, void* stream) {
    TREEFOLD_RETURN_IF_ERROR(CheckRange("num_inputs", call.num_inputs, 1,
                                        std::ssize(reduction_.op->inputs)));
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(call.inputs, "inputs"));
    for (int i = 0; i < call.num_inputs; ++i) {
      if (i > 0 && call.inputs[i].ndim == TREEFOLD_ABSENT) continue;
      if (const absl::Status error = FromDLPack(call.inputs[i], inputs_[i]);
          !error.ok()) {
        return i == 0 ? error : Numbered("input", i, error);
      }
      if (IsOnAnyGpu(call.inputs[i])) {
        inputs_[i].device.index = GpuOf(call, stream);
      }
      reduction_.inputs[i] = &inputs_[i];
    }
    return absl::OkStatus();
  }

  absl::Status ReadOptions(const treefold_call& call) {
    if (call.dtype.bits != 0) {
      TREEFOLD_ASSIGN_OR_RETURN(dtype, FromDLPack(call.dtype));
      reduction_.asked_dtype = dtype;
    }
    if (call.parameter == nullptr) return absl::OkStatus();
    if (reduction_.op->parameter.empty()) {
      return absl::InvalidArgumentError(
          Message("%s takes no parameter", reduction_.op->name));
    }
    reduction_.parameter = *call.parameter;
    return absl::OkStatus();
  }

  std::array<TensorView, kMaxInputs> inputs_;
  Reduction reduction_ = {.axes = AxisSet::All(0)};
};

// Checks and translates the arguments, and hands them to `action`.
absl::Status WithCall(const treefold_call* call, const treefold_resources& lent,
                      auto action) {
  Request request;
  TREEFOLD_RETURN_IF_ERROR(request.Read(call, lent.stream));
  const Reduction& reduction = request.reduction();
  int num_outputs = 0;
  if (ShardOf(*call) == nullptr || call->shard->step == TREEFOLD_FINISH) {
    const int64_t most = std::ssize(reduction.op->outputs);
    num_outputs = call->num_outputs;
    TREEFOLD_RETURN_IF_ERROR(
        CheckRange("num_outputs", num_outputs,
                   reduction.op->writes_elements() ? 1 : most, most));
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(call->outputs, "outputs"));
  }
  std::array<TensorView, kMaxOutputs> outputs;
  for (int i = 0; i < num_outputs; ++i) {
    if (const absl::Status error = FromDLPack(call->outputs[i], outputs[i]);
        !error.ok()) {
      return Numbered("output", i, error);
    }
    if (IsOnAnyGpu(call->outputs[i])) {
      outputs[i].device.index = reduction.input().device.index;
    }
  }
  const Resources resources = {
      .workers = lent.parallel_for == nullptr
                     ? DefaultWorkers()
                     : Workers{lent.parallel_for, lent.context,
                               std::max(lent.num_threads, 1)},
      .device_index = reduction.input().device.index,
      .stream = lent.stream};
  return action(reduction, absl::MakeConstSpan(outputs.data(), num_outputs),
                resources);
}

absl::Status InferOutput(const treefold_call* call, int output,
                         treefold_output_spec* spec) {
  Request request;
  TREEFOLD_RETURN_IF_ERROR(request.Read(call));
  const Reduction& reduction = request.reduction();
  TREEFOLD_RETURN_IF_ERROR(
      CheckRange("output", output, 0, std::ssize(reduction.op->outputs) - 1));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(spec, "spec"));
  const Shape shape = OutputShape(reduction, output);
  spec->dtype = ToDLPack(OutputDType(reduction, output));
  spec->ndim = static_cast<int32_t>(shape.size());
  std::ranges::copy(shape, spec->shape);
  return absl::OkStatus();
}

absl::Status InferShard(const treefold_call* call,
                        treefold_shard_sizes* sizes) {
  Request request;
  TREEFOLD_RETURN_IF_ERROR(request.Read(call));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(ShardOf(*call), "shard"));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(sizes, "sizes"));
  return InferSizes(*call->shard, request.reduction(), *sizes);
}

absl::Status CountScratch(const treefold_call* call,
                          const treefold_resources& lent, size_t* bytes) {
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(bytes, "bytes"));
  return WithCall(call, lent, [&](const auto&... arguments) {
    const absl::StatusOr<size_t> needed =
        ShardOf(*call) == nullptr
            ? ScratchBytes(arguments...)
            : ShardScratchBytes(*call->shard, arguments...);
    if (needed.ok()) *bytes = *needed;
    return needed.status();
  });
}

// The caller's scratch if it lends any, and else the heap's.
class Scratch {
 public:
  explicit Scratch(const treefold_resources& lent) : lent_(lent) {}

  void* Get(size_t bytes) {
    if (lent_.get_scratch != nullptr) {
      return lent_.get_scratch(lent_.context, bytes);
    }
    heap_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    return heap_.get();
  }

 private:
  const treefold_resources& lent_;
  std::unique_ptr<std::byte[]> heap_;
};

absl::Status RunCall(const treefold_call* call,
                     const treefold_resources& lent) {
  Scratch scratch(lent);
  const auto get_scratch = [&](size_t bytes) { return scratch.Get(bytes); };
  const auto run = [&](const Reduction& reduction, const auto&... arguments) {
    if (reduction.input().device.type != DeviceType::kCpu) {
      TREEFOLD_RETURN_IF_ERROR(CheckNotNull(lent.get_scratch, "get_scratch"));
    }
    return ShardOf(*call) == nullptr ? Run(reduction, arguments..., get_scratch)
                                     : RunShardStep(*call->shard, reduction,
                                                    arguments..., get_scratch);
  };
  return WithCall(call, lent, run);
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

treefold_status treefold_infer_shard(const treefold_call* call,
                                     treefold_shard_sizes* sizes) {
  return treefold::Guarded([&] { return treefold::InferShard(call, sizes); });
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
