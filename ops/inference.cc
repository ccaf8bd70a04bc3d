#include "ops/inference.h"

#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace treefold {
namespace {

bool AcceptsDType(const Reduction& reduction, int output, DType dtype) {
  const Result result = reduction.op->outputs[output];
  return dtype == OutputDType(reduction, output) ||
         (result != Result::kIndex && result != Result::kElements &&
          dtype == Info(reduction.input.dtype).accumulator);
}

}  // namespace

absl::Status CheckReduction(const Reduction& reduction) {
  const auto& [op, input, axes, keepdims] = reduction;
  if (!absl::c_linear_search(op->dtypes, input.dtype)) {
    const auto append_name = [](std::string* text, DType dtype) {
      text->append(Info(dtype).name);
    };
    return absl::UnimplementedError(absl::StrFormat(
        "%s does not support %s; it takes %s", op->name, Info(input.dtype).name,
        absl::StrJoin(op->dtypes, ", ", append_name)));
  }
  if (op->one_axis_or_all && axes.size() != 1 && axes.size() != input.rank()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s reduces one axis or all, not %d of %d", op->name,
                        axes.size(), input.rank()));
  }
  for (int axis = 0; op->rejects_empty_rows && axis < input.rank(); ++axis) {
    if (axes.contains(axis) && input.shape[axis] == 0) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "%s of no elements is undefined: axis %d is empty", op->name, axis));
    }
  }
  return absl::OkStatus();
}

Shape OutputShape(const Reduction& reduction) {
  Shape shape;
  for (int axis = 0; axis < reduction.input.rank(); ++axis) {
    if (reduction.op->writes_elements() || !reduction.axes.contains(axis)) {
      shape.push_back(reduction.input.shape[axis]);
    } else if (reduction.keepdims) {
      shape.push_back(1);
    }
  }
  return shape;
}

DType OutputDType(const Reduction& reduction, int output) {
  return reduction.op->outputs[output] == Result::kIndex
             ? DType::kInt64
             : reduction.input.dtype;
}

absl::Status CheckOutputs(const Reduction& reduction,
                          absl::Span<const TensorView> outputs) {
  const Op& op = *reduction.op;
  if (std::ssize(outputs) != op.num_outputs) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s has %d outputs, not %d", op.name, op.num_outputs, outputs.size()));
  }
  const Shape shape = OutputShape(reduction);
  for (int i = 0; i < op.num_outputs; ++i) {
    const TensorView& output = outputs[i];
    if (!AcceptsDType(reduction, i, output.dtype)) {
      return absl::UnimplementedError(absl::StrFormat(
          "output %d of %s must be %s, not %s", i, op.name,
          Info(OutputDType(reduction, i)).name, Info(output.dtype).name));
    }
    if (output.shape != absl::MakeConstSpan(shape)) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "output %d of %s must have shape [%s], not [%s]", i, op.name,
          absl::StrJoin(shape, ", "), absl::StrJoin(output.shape, ", ")));
    }
    const Device device = reduction.input.device;
    if (output.device != device) {
      return absl::InvalidArgumentError(
          absl::StrFormat("output %d of %s must be on %s:%d, not %s:%d", i,
                          op.name, Name(device.type), device.index,
                          Name(output.device.type), output.device.index));
    }
  }
  return absl::OkStatus();
}

}  // namespace treefold
