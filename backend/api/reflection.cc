// The functions of the C ABI that describe the catalog and the registry.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "backend/api/dlpack_types.h"
#include "backend/api/dlpack_view.h"
#include "backend/api/errors.h"
#include "backend/api/treefold.h"
#include "backend/registry/builtin.h"
#include "kernels/cuda/cuda_kernels.h"
#include "ops/call.h"
#include "ops/catalog.h"
#include "ops/status_macros.h"

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): these end in a null.

namespace treefold {
namespace {

static_assert(std::max({kMaxInputs, kMaxOutputs, kMaxAttributes}) <=
              TREEFOLD_MAX_ARGUMENTS);
static_assert(int{Op::Attribute::kReal} == TREEFOLD_REAL &&
              int{Op::Attribute::kInteger} == TREEFOLD_INTEGER &&
              int{Op::Attribute::kBoolean} == TREEFOLD_BOOLEAN);

treefold_attribute DefaultOf(const Op::Attribute& attribute) {
  treefold_attribute result = {attribute.name.data(), attribute.type};
  if (attribute.type == Op::Attribute::kReal) {
    result.value.real = attribute.if_absent;
  } else {
    result.value.integer = static_cast<int64_t>(attribute.if_absent);
  }
  return result;
}

treefold_signature SignatureOf(const Op& op) {
  const KindRules& rules = RulesOf(op.kind);
  treefold_signature signature = {
      .kind = rules.name.data(),
      .num_attributes = static_cast<int32_t>(op.attributes.size()),
      .runs_in_place = rules.runs_in_place};
  for (int i = 0; i < std::ssize(op.inputs); ++i) {
    const Op::Input& input = op.inputs[i];
    signature.inputs[i] = {input.name.data(), input.if_absent.has_value(),
                           !IsForEachElement(input.role)};
  }
  for (int i = 0; i < std::ssize(op.outputs); ++i) {
    const Op::Output& output = op.outputs[i];
    signature.outputs[i] = {output.name.data(), i >= rules.least_outputs(op),
                            output.result != Result::kElements};
  }
  std::ranges::transform(op.attributes, signature.attributes, DefaultOf);
  return signature;
}

bool HasKernel(const Op& op, DType dtype, DeviceType device) {
  const Op::Method& method = op.methods[0];
  return std::ranges::count(op.dtypes, dtype) > 0 &&
         BuiltinRegistry().Find(method, method.ReadsAs(dtype), device) !=
             nullptr;
}

bool Supports(int32_t id, DLDataType type, DLDevice place) {
  const std::optional<DType> dtype = DTypeOf(type);
  const absl::StatusOr<Device> device = FromDLPack(place);
  return id >= 0 && id < std::ssize(Catalog()) && dtype.has_value() &&
         device.ok() && HasKernel(Catalog()[id], *dtype, device->type) &&
         (device->type == DeviceType::kCpu ||
          CheckCudaDevice(device->index).ok());
}

}  // namespace
}  // namespace treefold

using treefold::Catalog;
using treefold::CheckNotNull;
using treefold::Guarded;

int32_t treefold_find_op(const char* name) {
  for (int32_t op = 0; name != nullptr && op < std::ssize(Catalog()); ++op) {
    if (Catalog()[op].name == name) return op;
  }
  return -1;
}

treefold_status treefold_describe_op(int32_t id, treefold_op_info* info) {
  return Guarded([&] {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(info, "info"));
    TREEFOLD_RETURN_IF_ERROR(
        treefold::CheckRange("op", id, 0, treefold_num_ops() - 1));
    const treefold::Op& op = Catalog()[id];
    *info = {.name = op.name.data(),
             .summary = op.summary.data(),
             .num_inputs = static_cast<int32_t>(op.inputs.size()),
             .num_outputs = static_cast<int32_t>(op.outputs.size()),
             .writes_elements = op.writes_elements() ? 1 : 0};
    return absl::OkStatus();
  });
}

int32_t treefold_num_ops() { return static_cast<int32_t>(Catalog().size()); }

treefold_status treefold_list_kernels(void (*visit)(void*, const char*,
                                                    const char*, const char*),
                                      void* context) {
  using treefold::DeviceType;
  return Guarded([&] {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(visit, "visit"));
    for (const DeviceType device : {DeviceType::kCpu, DeviceType::kCuda}) {
      for (const treefold::Op& op : Catalog()) {
        for (const treefold::DType dtype : op.dtypes) {
          if (!treefold::HasKernel(op, dtype, device)) continue;
          visit(context, op.name.data(), Info(dtype).name.data(),
                Name(device).data());
        }
      }
    }
    return absl::OkStatus();
  });
}

treefold_status treefold_describe_signature(int32_t id,
                                            treefold_signature* signature) {
  return Guarded([&] {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(signature, "signature"));
    TREEFOLD_RETURN_IF_ERROR(
        treefold::CheckRange("op", id, 0, treefold_num_ops() - 1));
    *signature = treefold::SignatureOf(Catalog()[id]);
    return absl::OkStatus();
  });
}

int32_t treefold_supports(int32_t id, DLDataType dtype, DLDevice device) {
  bool supports = false;
  Guarded([&] {  // The first call allocates the registry.
    supports = treefold::Supports(id, dtype, device);
    return absl::OkStatus();
  });
  return supports ? 1 : 0;
}

// NOLINTEND(bugprone-suspicious-stringview-data-usage)
