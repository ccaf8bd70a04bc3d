#include "ops/reduction.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

bool IsComplex(DType dtype) { return Info(dtype).kind == Kind::kComplex; }

absl::Status CheckDType(const Op& op, DType dtype) {
  if (absl::c_linear_search(op.dtypes, dtype)) return absl::OkStatus();
  const auto append_name = [](std::string* text, DType one) {
    text->append(Info(one).name);
  };
  return absl::UnimplementedError(
      Message("%s does not support %s; it takes %s", op.name, Info(dtype).name,
              absl::StrJoin(op.dtypes, ", ", append_name)));
}

// Only broadcasting makes so many. No call on them would end, and counts of
// them could overflow once complex numbers are split into parts.
absl::Status CheckSize(const TensorView& input) {
  constexpr int64_t kMaxElements = int64_t{1} << 60;
  int64_t count = 1;
  for (const int64_t size : input.shape) count *= std::max<int64_t>(size, 1);
  if (count <= kMaxElements || (input.empty() && !IsComplex(input.dtype))) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      Message("the sizes of shape [%s] multiply to over 2^60",
              absl::StrJoin(input.shape, ", ")));
}

absl::Status CheckParameter(const Reduction& reduction) {
  const Op& op = *reduction.op;
  if (reduction.method() == nullptr) {
    const auto append_value = [](std::string* text, const Op::Method& method) {
      text->append(Message("%g", method.when));
    };
    return absl::UnimplementedError(Message(
        "%s does not support %s %g; it takes %s", op.name, op.parameter,
        reduction.parameter, absl::StrJoin(op.methods, ", ", append_value)));
  }
  if (!std::isnan(reduction.parameter)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Message("%s of %s is NaN", op.parameter, op.name));
}

absl::Status CheckAxes(const Reduction& reduction) {
  const Op& op = *reduction.op;
  const TensorView& input = reduction.input();
  const AxisSet axes = reduction.axes;
  if (op.one_axis_or_all && axes.size() != 1 && axes.size() != input.rank()) {
    return absl::InvalidArgumentError(
        Message("%s reduces one axis or all, not %d of %d", op.name,
                axes.size(), input.rank()));
  }
  if (!reduction.method()->rejects_empty_rows) return absl::OkStatus();
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (axes.contains(axis) &&
        reduction.whole_length.value_or(input.shape[axis]) == 0) {
      return absl::InvalidArgumentError(Message(
          "%s of no elements is undefined: axis %d is empty", op.name, axis));
    }
  }
  return absl::OkStatus();
}

// What an input of this role must be, or nothing if `dtype` will do.
std::string_view WantedType(const Reduction& reduction, Role role,
                            DType dtype) {
  const DTypeInfo& info = Info(dtype);
  switch (role) {
    case Role::kData:
      if (!reduction.asked_dtype.has_value()) {
        return dtype == reduction.dtype() ? "" : Info(reduction.dtype()).name;
      }
      if (IsComplex(dtype) == IsComplex(reduction.dtype())) return "";
      return IsComplex(dtype) ? "real, as dtype is" : "complex, as dtype is";
    case Role::kLabels:
      return info.is_integer() && info.kind != Kind::kBool ? "" : "integers";
    default:
      return info.kind == Kind::kFloat ? "" : "floats";
  }
}

bool BroadcastsTo(absl::Span<const int64_t> from,
                  absl::Span<const int64_t> to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](int64_t a, int64_t b) { return a == 1 || a == b; });
}

absl::Status CheckInput(const Reduction& reduction, int number) {
  const Op::Input& wanted = reduction.op->inputs[number];
  const TensorView* input = reduction.inputs[number];
  const auto name = [&] {
    return Message("%s of %s", wanted.name, reduction.op->name);
  };
  if (input == nullptr) {
    return wanted.if_absent.has_value()
               ? absl::OkStatus()
               : absl::InvalidArgumentError(name() + " is missing");
  }
  if (const std::string_view type =
          WantedType(reduction, wanted.role, input->dtype);
      !type.empty()) {
    return absl::UnimplementedError(Message("%s must be %s, not %s", name(),
                                            type, Info(input->dtype).name));
  }
  if (number == 0) return absl::OkStatus();

  const absl::Span<const int64_t> whole = reduction.input().shape;
  const Shape shape = IsForEachElement(wanted.role)
                          ? Shape(whole.begin(), whole.end())
                          : reduction.RowShape();
  if (!BroadcastsTo(input->shape, shape)) {
    return absl::InvalidArgumentError(
        Message("%s has shape [%s], which does not broadcast to [%s]", name(),
                absl::StrJoin(input->shape, ", "), absl::StrJoin(shape, ", ")));
  }
  if (wanted.role == Role::kLabels && reduction.row_length() > kMaxClasses) {
    return absl::InvalidArgumentError(
        Message("%s takes at most %d classes, not %d", reduction.op->name,
                kMaxClasses, reduction.row_length()));
  }
  return CheckDevice(reduction, *input, name);
}

}  // namespace

const Op::Method* Reduction::method() const {
  if (op->methods.size() == 1) return op->methods.data();
  const auto found =
      std::ranges::find(op->methods, parameter, &Op::Method::when);
  return found == op->methods.end() ? nullptr : &*found;
}

int64_t Reduction::row_length() const {
  if (whole_length.has_value()) return *whole_length;
  int64_t length = 1;
  for (int axis = 0; axis < input().rank(); ++axis) {
    if (axes.contains(axis)) length *= input().shape[axis];
  }
  return length;
}

Shape Reduction::RowShape() const {
  Shape shape;
  for (int axis = 0; axis < input().rank(); ++axis) {
    if (!axes.contains(axis)) {
      shape.push_back(input().shape[axis]);
    } else if (keepdims) {
      shape.push_back(1);
    }
  }
  return shape;
}

absl::Status CheckReduction(const Reduction& reduction) {
  TREEFOLD_RETURN_IF_ERROR(CheckDType(*reduction.op, reduction.dtype()));
  TREEFOLD_RETURN_IF_ERROR(CheckSize(reduction.input()));
  TREEFOLD_RETURN_IF_ERROR(CheckParameter(reduction));
  TREEFOLD_RETURN_IF_ERROR(CheckAxes(reduction));
  for (int i = 0; i < std::ssize(reduction.op->inputs); ++i) {
    TREEFOLD_RETURN_IF_ERROR(CheckInput(reduction, i));
  }
  return absl::OkStatus();
}

absl::Status CheckDevice(const Reduction& reduction, const TensorView& tensor,
                         absl::FunctionRef<std::string()> what) {
  const Device device = reduction.input().device;
  if (tensor.device == device) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Message("%s must be on %s:%d, not %s:%d", what(), Name(device.type),
              device.index, Name(tensor.device.type), tensor.device.index));
}

}  // namespace treefold
