#include "kernels/plan/planner.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace treefold {
namespace {

// Collects the reduced or the kept axes, innermost first, without those of
// size 1. `count` receives the product of their sizes.
absl::Span<Axis> Collect(const Reduction& reduction,
                         absl::Span<const TensorView> outputs, bool reduced,
                         Axis* axes, int64_t& count) {
  const TensorView& input = reduction.input;
  const bool same_rank = outputs[0].rank() == input.rank();
  int output_axis = outputs[0].rank();
  size_t rank = 0;
  count = 1;
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    const bool is_reduced = reduction.axes.contains(axis);
    if (same_rank || !is_reduced) --output_axis;
    if (is_reduced != reduced || input.shape[axis] == 1) continue;
    count *= input.shape[axis];
    if (count == 0) return {axes, 0};
    Axis& next = axes[rank++];
    next = {input.shape[axis], {input.stride(axis)}};
    if (reduced && !reduction.op->writes_elements()) continue;
    for (size_t i = 0; i < outputs.size(); ++i) {
      next.strides[kFirstOutput + i] = outputs[i].stride(output_axis);
    }
  }
  return {axes, rank};
}

// Walks `axis` from its other end, in every operand.
void Reverse(Axis& axis, DType input_dtype, Plan& plan) {
  const auto last = [&](int operand, DType dtype) {
    return (axis.size - 1) * axis.strides[operand] * Info(dtype).bytes;
  };
  plan.input =
      static_cast<const std::byte*>(plan.input) + last(kInput, input_dtype);
  for (int i = 0; i < plan.num_outputs; ++i) {
    Output& output = plan.outputs[i];
    output.data = static_cast<std::byte*>(output.data) +
                  last(kFirstOutput + i, output.dtype);
  }
  for (int64_t& stride : axis.strides) stride = -stride;
}

void SortByAddress(absl::Span<Axis> axes, DType input_dtype, Plan& plan) {
  for (Axis& axis : axes) {
    // The strides of an empty input have not been checked, and lead nowhere.
    if (plan.row_length == 0) axis.strides[kInput] = 0;
    if (axis.strides[kInput] < 0) Reverse(axis, input_dtype, plan);
  }
  // Broadcast axes go outermost, which leaves the inner one contiguous.
  std::ranges::sort(axes, {}, [](const Axis& axis) {
    return static_cast<uint64_t>(axis.strides[kInput] - 1);
  });
}

bool Continues(const Axis& inner, const Axis& outer) {
  for (int operand = 0; operand < kMaxOperands; ++operand) {
    if (outer.strides[operand] != inner.strides[operand] * inner.size) {
      return false;
    }
  }
  return true;
}

// Merges in place, and returns how many axes are left: at least one.
int Merge(absl::Span<Axis> axes) {
  Axis* last = axes.data();
  if (axes.empty()) {
    last->size = 1;
    std::ranges::fill(last->strides, 1);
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

}  // namespace

Plan MakePlan(const Reduction& reduction, absl::Span<const TensorView> outputs,
              ElementOrder order) {
  const DType dtype = reduction.input.dtype;
  Plan plan;  // Clearing its unused axes would show in a tiny call.
  plan.input = reduction.input.data;
  plan.num_outputs = static_cast<int>(outputs.size());
  for (int i = 0; i < plan.num_outputs; ++i) {
    plan.outputs[i] = {outputs[i].data, outputs[i].dtype,
                       reduction.op->outputs[i]};
  }

  // Under 2^63 elements leave at most 62 axes, so one of padding always fits.
  const absl::Span<Axis> reduced =
      Collect(reduction, outputs, /*reduced=*/true, plan.axes, plan.row_length);
  if (order == ElementOrder::kMemory) SortByAddress(reduced, dtype, plan);
  plan.reduced_rank = Merge(reduced);

  const absl::Span<Axis> kept =
      Collect(reduction, outputs, /*reduced=*/false,
              plan.axes + plan.reduced_rank, plan.num_rows);
  SortByAddress(kept, dtype, plan);
  plan.kept_rank = Merge(kept);
  return plan;
}

}  // namespace treefold
