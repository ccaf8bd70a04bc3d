#include "kernels/plan/planner.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/plan/address.h"

namespace treefold {
namespace {

// A tensor as one of a plan's operands.
struct Operand {
  // Of its axis that is `from_end` before its last, under broadcasting.
  int64_t Stride(int from_end) const {
    const int axis = tensor->rank() - 1 - from_end;
    return axis < 0 || tensor->shape[axis] == 1 ? 0 : tensor->stride(axis);
  }

  const TensorView* tensor;
  int number;
  bool is_for_each_element;
};

class Planner {
 public:
  Planner(const Reduction& reduction, absl::Span<const TensorView> outputs,
          Plan& plan)
      : reduction_(reduction), plan_(plan) {
    const Op& op = *reduction.op;
    plan.dtype = DataTypeOf(reduction);
    plan.parameter = reduction.parameter;
    plan.num_inputs = static_cast<int>(op.inputs.size());
    plan.num_outputs = static_cast<int>(outputs.size());
    for (int i = 0; i < plan.num_inputs; ++i) {
      const Role role = op.inputs[i].role;
      if (const TensorView* input = reduction.inputs[i]) {
        plan.inputs[i] = {input->data, PartOf(input->dtype), role};
        Add({input, i, IsForEachElement(role)});
      } else {
        plan.inputs[i] = {
            nullptr, DType::kFloat32, role, true,
            static_cast<float>(op.inputs[i].if_absent.value_or(0))};
      }
    }
    for (int i = 0; i < plan.num_outputs; ++i) {
      const TensorView& output = outputs[i];
      plan.outputs[i] = {output.data, PartOf(output.dtype), op.outputs[i]};
      Add({&output, kFirstOutput + i, op.outputs[i] == Result::kElements});
    }
  }

  // Under 2^63 elements leave at most 62 axes. So one for the parts of complex
  // numbers, and one of padding, always fit.
  void LayOutAxes(ElementOrder order, bool sorts_rows) {
    const absl::Span<Axis> reduced =
        Collect(/*reduced=*/true, plan_.axes, plan_.row_length);
    if (order == ElementOrder::kMemory) SortByAddress(reduced);
    plan_.reduced_rank = Merge(reduced);

    absl::Span<Axis> kept = Collect(
        /*reduced=*/false, plan_.axes + plan_.reduced_rank, plan_.num_rows);
    if (sorts_rows) SortByAddress(kept);
    if (parts() > 1) kept = WithPartsInnermost(kept);
    plan_.kept_rank = Merge(kept);
  }

 private:
  void Add(Operand operand) { storage_[num_operands_++] = operand; }

  absl::Span<const Operand> operands() const {
    return {storage_.data(), num_operands_};
  }

  int parts() const {
    return Info(reduction_.dtype()).kind == Kind::kComplex ? 2 : 1;
  }

  // Collects the reduced or the kept axes, innermost first, without those of
  // size 1. `count` receives the product of their sizes.
  absl::Span<Axis> Collect(bool reduced, Axis* axes, int64_t& count) const {
    const TensorView& input = reduction_.input();
    // The strides of an empty tensor have not been checked, and lead nowhere.
    const bool has_elements = !input.empty();
    size_t rank = 0;
    int row_axes = 0;  // Of a tensor with a number for each row, so far.
    count = 1;
    for (int from_end = 0; from_end < input.rank(); ++from_end) {
      const int axis = input.rank() - 1 - from_end;
      const bool is_reduced = reduction_.axes.contains(axis);
      if (reduction_.keepdims || !is_reduced) ++row_axes;
      if (is_reduced != reduced || input.shape[axis] == 1) continue;
      count *= input.shape[axis];
      if (count == 0) return {axes, 0};

      Axis& next = axes[rank++];
      next = {input.shape[axis]};
      for (const Operand& operand : operands()) {
        if (operand.is_for_each_element ? !has_elements : reduced) continue;
        next.strides[operand.number] =
            parts() * operand.Stride(operand.is_for_each_element
                                         ? from_end
                                         : row_axes - 1);
      }
    }
    return {axes, rank};
  }

  // Walks `axis` from its other end, in every operand.
  void Reverse(Axis& axis) {
    for (const Operand& operand : operands()) {
      const int64_t last = (axis.size - 1) * axis.strides[operand.number] *
                           Info(PartOf(operand.tensor->dtype)).bytes;
      if (operand.number < kFirstOutput) {
        const void*& data = plan_.inputs[operand.number].data;
        data = MovedBy(data, last);
      } else {
        void*& data = plan_.outputs[operand.number - kFirstOutput].data;
        data = MovedBy(data, last);
      }
      axis.strides[operand.number] *= -1;
    }
  }

  void SortByAddress(absl::Span<Axis> axes) {
    for (Axis& axis : axes) {
      if (axis.strides[kInput] < 0) Reverse(axis);
    }
    if (axes.size() < 2) return;
    // Broadcast axes go outermost, which leaves the inner one contiguous.
    std::ranges::sort(axes, {}, [](const Axis& axis) {
      return static_cast<uint64_t>(axis.strides[kInput] - 1);
    });
  }

  // The real and the imaginary parts are rows of their own.
  absl::Span<Axis> WithPartsInnermost(absl::Span<Axis> kept) {
    std::copy_backward(kept.begin(), kept.end(), kept.end() + 1);
    *kept.data() = Pad(parts());
    plan_.num_rows *= parts();
    return {kept.data(), kept.size() + 1};
  }

  Axis Pad(int64_t size) const {
    Axis axis = {size};
    for (const Operand& operand : operands()) axis.strides[operand.number] = 1;
    return axis;
  }

  bool Continues(const Axis& inner, const Axis& outer) const {
    return std::ranges::all_of(operands(), [&](const Operand& operand) {
      return outer.strides[operand.number] ==
             inner.strides[operand.number] * inner.size;
    });
  }

  // Merges in place, and returns how many axes are left: at least one.
  int Merge(absl::Span<Axis> axes) const {
    Axis* last = axes.data();
    if (axes.empty()) {
      *last = Pad(1);
      return 1;
    }
    for (const Axis& axis : axes.subspan(1)) {
      if (Continues(*last, axis)) {
        last->size *= axis.size;
      } else {
        *++last = axis;
      }
    }
    return static_cast<int>(last - axes.data()) + 1;
  }

  const Reduction& reduction_;
  Plan& plan_;
  std::array<Operand, kMaxOperands> storage_;
  size_t num_operands_ = 0;
};

}  // namespace

DType DataTypeOf(const Reduction& reduction) {
  const DType asked = reduction.method()->ReadsAs(reduction.dtype());
  const DType given = PartOf(reduction.input().dtype);
  const bool only_widens = given != asked &&
                           (reduction.op->inputs.size() == 1 ||
                            reduction.op->inputs[1].role != Role::kData) &&
                           !reduction.op->writes_elements() &&
                           Holds(asked, given) &&
                           Info(asked).accumulator == Info(given).accumulator;
  return only_widens ? given : asked;
}

Plan MakePlan(const Reduction& reduction, absl::Span<const TensorView> outputs,
              ElementOrder order) {
  Plan plan;  // Clearing its unused axes would show in a tiny call.
  Planner(reduction, outputs, plan).LayOutAxes(order, /*sorts_rows=*/true);
  return plan;
}

Plan MakeShardPlan(const Reduction& reduction,
                   absl::Span<const TensorView> outputs) {
  Plan plan;
  Planner(reduction, outputs, plan)
      .LayOutAxes(ElementOrder::kLogical, /*sorts_rows=*/false);
  return plan;
}

}  // namespace treefold
