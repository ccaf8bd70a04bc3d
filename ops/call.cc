#include "ops/inference.h"

#include <string>

#include "absl/strings/str_join.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

bool AcceptsDType(const Reduction& reduction, int output, DType dtype) {
  const DType usual = OutputDType(reduction, output);
  if (dtype == usual) return true;
  if (reduction.op->outputs[output] == Result::kElements) return false;
  if (Info(usual).is_integer()) return Info(dtype).is_integer();
  return dtype == reduction.dtype() ||
         dtype == Info(reduction.dtype()).accumulator;
}

// An index that did not fit would wrap to a wrong one.
bool HoldsEveryIndex(const Reduction& reduction, DType dtype) {
  const DTypeInfo& info = Info(dtype);
  return info.digits >= 63 || reduction.row_length() <= int64_t{1}
                                                            << info.digits;
}

}  // namespace

Shape OutputShape(const Reduction& reduction, int output) {
  const absl::Span<const int64_t> whole = reduction.input().shape;
  return reduction.op->outputs[output] == Result::kElements
             ? Shape(whole.begin(), whole.end())
             : reduction.RowShape();
}

DType OutputDType(const Reduction& reduction, int output) {
  using enum Op::Returns;
  const Op::Returns returns = reduction.op->returns;
  const Result result = reduction.op->outputs[output];
  const DType dtype = reduction.dtype();
  const DTypeInfo& info = Info(dtype);
  if (result == Result::kIndex || returns == kInt64) return DType::kInt64;
  if (returns == kBool) return DType::kBool;
  if (result == Result::kElements || reduction.asked_dtype.has_value()) {
    return dtype;
  }
  if (returns == kWideIntegers && info.is_integer()) {
    return info.kind == Kind::kUnsigned ? DType::kUInt64 : DType::kInt64;
  }
  return returns == kAccumulator ? info.accumulator : dtype;
}

absl::Status CheckOutputs(const Reduction& reduction,
                          absl::Span<const TensorView> outputs) {
  for (int i = 0; i < std::ssize(outputs); ++i) {
    const TensorView& output = outputs[i];
    const auto name = [&] {
      return Message("output %d of %s", i, reduction.op->name);
    };
    if (!AcceptsDType(reduction, i, output.dtype) ||
        (reduction.op->outputs[i] == Result::kIndex &&
         !HoldsEveryIndex(reduction, output.dtype))) {
      return absl::UnimplementedError(Message(
          "%s must be %s, not %s", name(), Info(OutputDType(reduction, i)).name,
          Info(output.dtype).name));
    }
    if (const Shape shape = OutputShape(reduction, i);
        output.shape != absl::MakeConstSpan(shape)) {
      return absl::InvalidArgumentError(Message(
          "%s must have shape [%s], not [%s]", name(),
          absl::StrJoin(shape, ", "), absl::StrJoin(output.shape, ", ")));
    }
    TREEFOLD_RETURN_IF_ERROR(CheckDevice(reduction, output, name));
  }
  return absl::OkStatus();
}

}  // namespace treefold
