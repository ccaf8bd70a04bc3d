#include "backend/api/request.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "backend/api/dlpack_view.h"
#include "backend/api/errors.h"
#include "kernels/cuda/cuda_kernels.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

static_assert(TREEFOLD_MAX_RANK == kMaxRank);

absl::Status Numbered(std::string_view what, int number,
                      const absl::Status& error) {
  return {error.code(), Message("%s %d: %s", what, number, error.message())};
}

// DLPack gives managed memory the device_id 0, whichever GPU works on it.
bool IsOnAnyGpu(const DLTensor& tensor) {
  return tensor.device.device_type == kDLCUDAManaged &&
         tensor.device.device_id == 0;
}

int GpuOf(const treefold_call& call, void* stream) {
  for (const DLTensor& input : std::span(call.inputs, call.num_inputs)) {
    const DLDeviceType type = input.device.device_type;
    if (input.ndim != TREEFOLD_ABSENT && !IsOnAnyGpu(input) &&
        (type == kDLCUDA || type == kDLCUDAManaged)) {
      return input.device.device_id;
    }
  }
  return CudaDeviceOf(stream);
}

}  // namespace

absl::Status CheckHeader(const treefold_call* call) {
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(call, "call"));
  if (call->abi_version != TREEFOLD_ABI_VERSION) {
    return absl::InvalidArgumentError(
        Message("abi_version %d is not this library's %d: compile the program "
                "again, with this library's treefold.h",
                call->abi_version, TREEFOLD_ABI_VERSION));
  }
  return CheckRange("op", call->op, 0, std::ssize(Catalog()) - 1);
}

[[gnu::flatten]] absl::Status Request::ReadArguments(void* stream) {
  TREEFOLD_RETURN_IF_ERROR(ReadInputs(stream));
  TREEFOLD_RETURN_IF_ERROR(SettleShape(call_));
  TREEFOLD_RETURN_IF_ERROR(ReadAxes());
  TREEFOLD_RETURN_IF_ERROR(ReadAttributes());
  if (given_.dtype.bits != 0) {
    TREEFOLD_ASSIGN_OR_RETURN(dtype, FromDLPack(given_.dtype));
    call_.asked_dtype = dtype;
  }
  if (const treefold_shard* shard = given_.shard) {
    TREEFOLD_RETURN_IF_ERROR(
        CheckRange("row_length", shard->row_length, 0, INT64_MAX));
    call_.whole_length = shard->row_length;
  }
  return CheckCall(call_);
}

absl::Status Request::ReadOutputs() {
  if (given_.shard != nullptr && given_.shard->step != TREEFOLD_FINISH) {
    return absl::OkStatus();
  }
  const Op& op = *call_.op;
  TREEFOLD_RETURN_IF_ERROR(CheckRange("num_outputs", given_.num_outputs,
                                      RulesOf(op.kind).least_outputs(op),
                                      std::ssize(op.outputs)));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(given_.outputs, "outputs"));
  for (int i = 0; i < given_.num_outputs; ++i) {
    if (const absl::Status error = FromDLPack(given_.outputs[i], outputs_[i]);
        !error.ok()) {
      return Numbered("output", i, error);
    }
    if (IsOnAnyGpu(given_.outputs[i])) {
      outputs_[i].device.index = call_.device.index;
    }
  }
  call_.outputs = absl::MakeConstSpan(outputs_.data(), given_.num_outputs);
  return absl::OkStatus();
}

absl::Status Request::ReadInputs(void* stream) {
  TREEFOLD_RETURN_IF_ERROR(CheckRange("num_inputs", given_.num_inputs, 1,
                                      std::ssize(call_.op->inputs)));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(given_.inputs, "inputs"));
  for (int i = 0; i < given_.num_inputs; ++i) {
    const DLTensor& input = given_.inputs[i];
    if (i > 0 && input.ndim == TREEFOLD_ABSENT) continue;
    if (const absl::Status error = FromDLPack(input, inputs_[i]); !error.ok()) {
      return i == 0 ? error : Numbered("input", i, error);
    }
    if (IsOnAnyGpu(input)) inputs_[i].device.index = GpuOf(given_, stream);
    call_.inputs[i] = &inputs_[i];
  }
  return absl::OkStatus();
}

absl::Status Request::ReadAxes() {
  call_.keepdims = given_.keepdims != 0;
  if (given_.num_axes == TREEFOLD_ALL_AXES) {
    call_.axes = AxisSet::All(call_.rank());
    return absl::OkStatus();
  }
  TREEFOLD_RETURN_IF_ERROR(
      CheckRange("num_axes", given_.num_axes, TREEFOLD_ALL_AXES, INT32_MAX));
  if (given_.num_axes > 0) {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(given_.axes, "axes"));
  }
  TREEFOLD_ASSIGN_OR_RETURN(
      axes, AxisSet::Of(absl::MakeConstSpan(given_.axes, given_.num_axes),
                        call_.rank()));
  call_.axes = axes;
  return absl::OkStatus();
}

absl::Status Request::ReadAttributes() {
  if (given_.parameter != nullptr) {
    if (call_.op->attributes.empty()) {
      return absl::InvalidArgumentError(
          Message("%s takes no parameter", call_.op->name));
    }
    call_.attributes[0] = *given_.parameter;
  }
  if (given_.num_attributes == 0) return absl::OkStatus();
  TREEFOLD_RETURN_IF_ERROR(CheckRange("num_attributes", given_.num_attributes,
                                      0, TREEFOLD_MAX_ARGUMENTS));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(given_.attributes, "attributes"));
  for (int i = 0; i < given_.num_attributes; ++i) {
    TREEFOLD_RETURN_IF_ERROR(ReadAttribute(given_.attributes[i]));
  }
  return absl::OkStatus();
}

absl::Status Request::ReadAttribute(const treefold_attribute& attribute) {
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(attribute.name, "an attribute's name"));
  const std::string_view name = attribute.name;
  const Op& op = *call_.op;
  const auto known =
      std::ranges::find(op.attributes, name, &Op::Attribute::name);
  if (known == op.attributes.end()) {
    return absl::InvalidArgumentError(
        Message("%s has no attribute '%s'", op.name, name));
  }
  const int32_t wanted = known->type;
  if (attribute.type != wanted &&
      !(wanted == TREEFOLD_REAL && attribute.type == TREEFOLD_INTEGER)) {
    // Indexed by treefold_attribute_type.
    constexpr std::array kNames = {"a real", "an integer", "a boolean"};
    return absl::InvalidArgumentError(
        Message("%s of %s must be %s", name, op.name, kNames[wanted]));
  }
  if (wanted == TREEFOLD_BOOLEAN) {
    TREEFOLD_RETURN_IF_ERROR(CheckRange(name, attribute.value.integer, 0, 1));
  }
  call_.attributes[known - op.attributes.begin()] =
      attribute.type == TREEFOLD_REAL
          ? attribute.value.real
          : static_cast<double>(attribute.value.integer);
  return absl::OkStatus();
}

}  // namespace treefold
