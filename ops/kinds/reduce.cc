// The checks and the types of a reduction.

#include <cmath>
#include <string_view>

#include "absl/strings/str_join.h"
#include "ops/kinds/errors.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

absl::Status CheckAxes(const Call& call) {
  const Op& op = *call.op;
  const AxisSet axes = call.axes;
  if (op.one_axis_or_all && axes.size() != 1 && axes.size() != call.rank()) {
    return absl::InvalidArgumentError(
        Message("%s reduces one axis or all, not %d of %d", op.name,
                axes.size(), call.rank()));
  }
  if (!call.method->rejects_empty_rows) return absl::OkStatus();
  for (int axis = 0; axis < call.rank(); ++axis) {
    if (axes.contains(axis) &&
        call.whole_length.value_or(call.shape[axis]) == 0) {
      return absl::InvalidArgumentError(Message(
          "%s of no elements is undefined: axis %d is empty", op.name, axis));
    }
  }
  return absl::OkStatus();
}

// What an input of this role must be, or nothing if `dtype` will do.
std::string_view WantedType(const Call& call, Role role, DType dtype) {
  const DTypeInfo& info = Info(dtype);
  switch (role) {
    case Role::kData:
      if (!call.asked_dtype.has_value()) {
        return dtype == call.dtype() ? "" : Info(call.dtype()).name;
      }
      if (IsComplex(dtype) == IsComplex(call.dtype())) return "";
      return IsComplex(dtype) ? "real, as dtype is" : "complex, as dtype is";
    case Role::kLabels:
      return info.is_integer() && dtype != DType::kBool ? "" : "integers";
    default:
      return info.category == Category::kFloat ? "" : "floats";
  }
}

absl::Status CheckInput(const Call& call, int number) {
  const Op::Input& wanted = call.op->inputs[number];
  const TensorView& input = *call.inputs[number];
  if (const std::string_view type = WantedType(call, wanted.role, input.dtype);
      !type.empty()) {
    return WrongInputType(call, number, type);
  }
  if (IsForEachElement(wanted.role)) return absl::OkStatus();
  if (const Shape rows = call.RowShape(); !BroadcastsTo(input.shape, rows)) {
    return absl::InvalidArgumentError(
        Message("%s of %s has shape [%s], which does not broadcast to [%s]",
                wanted.name, call.op->name, absl::StrJoin(input.shape, ", "),
                absl::StrJoin(rows, ", ")));
  }
  if (wanted.role == Role::kLabels && call.row_length() > kMaxClasses) {
    return absl::InvalidArgumentError(
        Message("%s takes at most %d classes, not %d", call.op->name,
                kMaxClasses, call.row_length()));
  }
  return absl::OkStatus();
}

absl::Status Check(const Call& call) {
  if (std::isnan(call.attributes[0])) {
    return absl::InvalidArgumentError(
        Message("%s of %s is NaN", call.op->attributes[0].name, call.op->name));
  }
  TREEFOLD_RETURN_IF_ERROR(CheckAxes(call));
  for (int i = 0; i < std::ssize(call.op->inputs); ++i) {
    if (call.inputs[i] != nullptr)
      TREEFOLD_RETURN_IF_ERROR(CheckInput(call, i));
  }
  return absl::OkStatus();
}

// A conversion that can change no result is left out, so that a kernel for the
// narrower type serves.
DType DataType(const Call& call) {
  const Op& op = *call.op;
  const DType asked = call.method->ReadsAs(call.dtype());
  const DType given = PartOf(call.inputs[0]->dtype);
  const bool only_widens =
      given != asked &&
      (op.inputs.size() == 1 || op.inputs[1].role != Role::kData) &&
      !op.writes_elements() && Holds(asked, given) &&
      Info(asked).accumulator == Info(given).accumulator;
  return only_widens ? given : asked;
}

int LeastOutputs(const Op& op) {
  return op.writes_elements() ? 1 : static_cast<int>(op.outputs.size());
}

DType UsualType(const Call& call, int output) {
  using enum Op::Returns;
  const Op::Returns returns = call.op->returns;
  const Result result = call.op->outputs[output].result;
  const DType dtype = call.dtype();
  const DTypeInfo& info = Info(dtype);
  if (result == Result::kIndex || returns == kInt64) return DType::kInt64;
  if (returns == kBool) return DType::kBool;
  if (result == Result::kElements || call.asked_dtype.has_value()) return dtype;
  if (returns == kWideIntegers && info.is_integer()) {
    return info.category == Category::kUnsigned ? DType::kUInt64
                                                : DType::kInt64;
  }
  return returns == kAccumulator ? info.accumulator : dtype;
}

bool AcceptsType(const Call& call, int output, DType dtype) {
  const DType usual = UsualType(call, output);
  if (dtype == usual) return true;
  const Result result = call.op->outputs[output].result;
  if (result == Result::kElements) return false;
  if (!Info(usual).is_integer()) {
    return dtype == call.dtype() || dtype == Info(call.dtype()).accumulator;
  }
  // A count may wrap, but an index that did would be a wrong one.
  const DTypeInfo& info = Info(dtype);
  return info.is_integer() && (result != Result::kIndex || info.digits >= 63 ||
                               call.row_length() <= int64_t{1} << info.digits);
}

}  // namespace

constinit const KindRules kReduceRules = {.name = "reduce",
                                          .check = Check,
                                          .kernel_dtype = DataType,
                                          .least_outputs = LeastOutputs,
                                          .output_dtype = UsualType,
                                          .accepts_dtype = AcceptsType};

}  // namespace treefold
