#include "ops/call.h"

#include <algorithm>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "ops/kinds/errors.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

std::string InputName(const Call& call, int input) {
  return Message("%s of %s", call.op->inputs[input].name, call.op->name);
}

absl::Status WrongDevice(std::string_view what, Device wanted, Device given) {
  return absl::InvalidArgumentError(
      Message("%s must be on %s:%d, not %s:%d", what, Name(wanted.type),
              wanted.index, Name(given.type), given.index));
}

absl::Status SettleDevice(Call& call) {
  const bool takes_numbers = RulesOf(call.op->kind).takes_host_numbers;
  std::optional<Device> device;
  for (int i = 0; i < std::ssize(call.op->inputs); ++i) {
    const TensorView* input = call.inputs[i];
    if (input == nullptr || (takes_numbers && input->is_host_number())) {
      continue;
    }
    if (device.value_or(input->device) != input->device) {
      return WrongDevice(InputName(call, i), *device, input->device);
    }
    device = input->device;
  }
  call.device = device.value_or(call.device);
  return absl::OkStatus();
}

absl::Status CheckDType(const Op& op, DType dtype) {
  if (absl::c_linear_search(op.dtypes, dtype)) return absl::OkStatus();
  const auto append_name = [](std::string* text, DType one) {
    text->append(Info(one).name);
  };
  return absl::UnimplementedError(
      Message("%s does not support %s; it takes %s", op.name, Info(dtype).name,
              absl::StrJoin(op.dtypes, ", ", append_name)));
}

// Every tensor's shape must broadcast to this one or be inferred from it, so no
// other needs checking.
absl::Status CheckSizes(const Call& call) {
  // Only broadcasting makes more. No call on them would end, and counts of them
  // could overflow once complex numbers are split into parts.
  constexpr int64_t kMaxElements = int64_t{1} << 60;
  const auto error = [&](std::string_view fault) {
    return absl::InvalidArgumentError(
        Message("shape [%s] has %s", absl::StrJoin(call.shape, ", "), fault));
  };
  int64_t count = 1;
  for (const int64_t size : call.shape) {
    if (size < 0) return error("a negative size");
    // Zeros are passed over: a result's shape may leave them out.
    if (__builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count)) {
      return error("2^63 elements or more");
    }
  }
  if (count <= kMaxElements ||
      (absl::c_linear_search(call.shape, 0) && !IsComplex(call.dtype()))) {
    return absl::OkStatus();
  }
  return error("sizes that multiply to over 2^60");
}

absl::Status ChooseMethod(Call& call) {
  const Op& op = *call.op;
  for (const Op::Method& method : op.methods) {
    if (op.methods.size() == 1 || method.when == call.attributes[0]) {
      call.method = &method;
      return absl::OkStatus();
    }
  }
  const auto append_value = [](std::string* text, const Op::Method& method) {
    text->append(Message("%g", method.when));
  };
  return absl::UnimplementedError(Message(
      "%s does not support %s %g; it takes %s", op.name, op.attributes[0].name,
      call.attributes[0], absl::StrJoin(op.methods, ", ", append_value)));
}

}  // namespace

int64_t Call::row_length() const {
  if (whole_length.has_value()) return *whole_length;
  int64_t length = 1;
  for (int axis = 0; axis < rank(); ++axis) {
    if (axes.contains(axis)) length *= shape[axis];
  }
  return length;
}

Shape Call::RowShape() const {
  Shape row_shape;
  for (int axis = 0; axis < rank(); ++axis) {
    if (!axes.contains(axis)) {
      row_shape.push_back(shape[axis]);
    } else if (keepdims) {
      row_shape.push_back(1);
    }
  }
  return row_shape;
}

absl::Status WrongInputType(const Call& call, int input,
                            std::string_view wanted) {
  return absl::UnimplementedError(
      Message("%s must be %s, not %s", InputName(call, input), wanted,
              Info(call.inputs[input]->dtype).name));
}

absl::Status SettleShape(Call& call) {
  for (const int64_t size : call.inputs[0]->shape) call.shape.push_back(size);
  call.device = call.inputs[0]->device;
  if (call.op->inputs.size() == 1) return absl::OkStatus();
  for (int i = 1; i < std::ssize(call.op->inputs); ++i) {
    const Op::Input& wanted = call.op->inputs[i];
    const TensorView* input = call.inputs[i];
    if (input == nullptr) {
      if (wanted.if_absent.has_value()) continue;
      return absl::InvalidArgumentError(InputName(call, i) + " is missing");
    }
    if (IsForEachElement(wanted.role) &&
        !BroadcastWith(input->shape, call.shape)) {
      return absl::InvalidArgumentError(
          Message("%s has shape [%s], which does not broadcast with [%s]",
                  InputName(call, i), absl::StrJoin(input->shape, ", "),
                  absl::StrJoin(call.shape, ", ")));
    }
  }
  return SettleDevice(call);
}

absl::Status CheckCall(Call& call) {
  TREEFOLD_RETURN_IF_ERROR(CheckDType(*call.op, call.dtype()));
  TREEFOLD_RETURN_IF_ERROR(CheckSizes(call));
  TREEFOLD_RETURN_IF_ERROR(ChooseMethod(call));
  const KindRules& rules = RulesOf(call.op->kind);
  call.kernel_dtype = rules.kernel_dtype(call);
  return rules.check(call);
}

Shape OutputShape(const Call& call, int output) {
  return call.op->outputs[output].result == Result::kElements ? call.shape
                                                              : call.RowShape();
}

absl::Status CheckOutputs(const Call& call) {
  for (int i = 0; i < std::ssize(call.outputs); ++i) {
    const TensorView& output = call.outputs[i];
    const auto name = [&] {
      return Message("output %d of %s", i, call.op->name);
    };
    if (!RulesOf(call.op->kind).accepts_dtype(call, i, output.dtype)) {
      return absl::UnimplementedError(Message("%s must be %s, not %s", name(),
                                              Info(OutputDType(call, i)).name,
                                              Info(output.dtype).name));
    }
    if (const Shape shape = OutputShape(call, i);
        output.shape != absl::MakeConstSpan(shape)) {
      return absl::InvalidArgumentError(Message(
          "%s must have shape [%s], not [%s]", name(),
          absl::StrJoin(shape, ", "), absl::StrJoin(output.shape, ", ")));
    }
    if (output.device != call.device) {
      return WrongDevice(name(), call.device, output.device);
    }
  }
  return absl::OkStatus();
}

}  // namespace treefold
