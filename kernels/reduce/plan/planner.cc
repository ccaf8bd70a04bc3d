#include "kernels/reduce/plan/planner.h"

#include <algorithm>

#include "kernels/plan/operands.h"

namespace treefold {
namespace {

class Planner {
 public:
  Planner(const Call& call, ReducePlan& plan)
      : call_(call), plan_(plan), operands_(call) {}

  // A tensor has under 2^63 elements, so at most 62 axes are longer than 1.
  // That leaves room for the axis of a complex number's parts, and for one of
  // size 1.
  void Plan(ElementOrder order, bool sorts_rows) {
    const absl::Span<Axis> reduced =
        Collect(/*reduced=*/true, plan_.axes, plan_.row_length);
    if (order == ElementOrder::kMemory)
      operands_.SortByAddress(reduced, kInput);
    plan_.reduced_rank = operands_.Merge(reduced);

    absl::Span<Axis> kept = Collect(
        /*reduced=*/false, plan_.axes + plan_.reduced_rank, plan_.num_rows);
    if (sorts_rows) operands_.SortByAddress(kept, kInput);
    if (parts() > 1) kept = WithPartsInnermost(kept);
    plan_.kept_rank = operands_.Merge(kept);
    DescribeOperands();
  }

 private:
  int parts() const { return IsComplex(call_.dtype()) ? 2 : 1; }

  bool HasEachElement(int operand) const {
    const Op& op = *call_.op;
    return operand < kFirstOutput
               ? IsForEachElement(op.inputs[operand].role)
               : op.outputs[operand - kFirstOutput].result == Result::kElements;
  }

  // Collects the reduced or the kept axes, innermost first, without those of
  // size 1. `count` receives the product of their sizes.
  absl::Span<Axis> Collect(bool reduced, Axis* axes, int64_t& count) const {
    const absl::Span<const int64_t> shape = call_.shape;
    // The strides of an empty tensor have not been checked, and lead nowhere.
    const bool has_elements = !absl::c_linear_search(shape, 0);
    size_t rank = 0;
    int row_axes = 0;  // Of a tensor with a number for each row, so far.
    count = 1;
    for (int from_end = 0; from_end < call_.rank(); ++from_end) {
      const int axis = call_.rank() - 1 - from_end;
      const bool is_reduced = call_.axes.contains(axis);
      if (call_.keepdims || !is_reduced) ++row_axes;
      if (is_reduced != reduced || shape[axis] == 1) continue;
      count *= shape[axis];
      if (count == 0) return {axes, 0};
      Axis& next = axes[rank++];
      next = {shape[axis]};
      for (const auto& [tensor, number] : operands_.all()) {
        const bool has_each = HasEachElement(number);
        if (has_each ? !has_elements : reduced) continue;
        next.strides[number] =
            parts() *
            BroadcastStride(*tensor, has_each ? from_end : row_axes - 1);
      }
    }
    return {axes, rank};
  }

  // The real and the imaginary parts are rows of their own.
  absl::Span<Axis> WithPartsInnermost(absl::Span<Axis> kept) {
    std::copy_backward(kept.begin(), kept.end(), kept.end() + 1);
    *kept.data() = operands_.DenseAxis(parts());
    plan_.num_rows *= parts();
    return {kept.data(), kept.size() + 1};
  }

  void DescribeOperands() {
    const Op& op = *call_.op;
    plan_.dtype = call_.kernel_dtype;
    plan_.parameter = call_.attributes[0];
    plan_.num_inputs = static_cast<int>(op.inputs.size());
    plan_.num_outputs = static_cast<int>(call_.outputs.size());
    for (int i = 0; i < plan_.num_inputs; ++i) {
      const Role role = op.inputs[i].role;
      if (const TensorView* input = call_.inputs[i]) {
        plan_.inputs[i] = {operands_.address(i), PartOf(input->dtype), role};
      } else {
        plan_.inputs[i] = {
            nullptr, DType::kFloat32, role, true,
            static_cast<float>(op.inputs[i].if_absent.value_or(0))};
      }
    }
    for (int i = 0; i < plan_.num_outputs; ++i) {
      plan_.outputs[i] = {operands_.address(kFirstOutput + i),
                          PartOf(call_.outputs[i].dtype), op.outputs[i].result};
    }
  }

  const Call& call_;
  ReducePlan& plan_;
  Operands operands_;
};

}  // namespace

[[gnu::flatten]] ReducePlan MakeReducePlan(const Call& call,
                                           ElementOrder order) {
  ReducePlan plan;  // Clearing its unused axes would show in a tiny call.
  Planner(call, plan).Plan(order, /*sorts_rows=*/true);
  return plan;
}

ReducePlan MakeShardPlan(const Call& call) {
  ReducePlan plan;
  Planner(call, plan).Plan(ElementOrder::kLogical, /*sorts_rows=*/false);
  return plan;
}

}  // namespace treefold
