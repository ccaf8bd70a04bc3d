#include "kernels/map/plan.h"

#include <algorithm>

#include "kernels/plan/operands.h"

namespace treefold {

MapPlan MakeMapPlan(const Call& call) {
  MapPlan plan;  // Clearing its unused axes would show in a tiny call.
  plan.num_inputs = static_cast<int>(call.op->inputs.size());
  plan.num_outputs = static_cast<int>(call.outputs.size());
  std::ranges::copy(call.attributes, plan.attributes);
  plan.dtype = call.dtype();
  plan.count = 1;

  Operands operands(call);
  size_t rank = 0;
  for (int from_end = 0; from_end < call.rank(); ++from_end) {
    const int64_t size = call.shape[call.rank() - 1 - from_end];
    if (size == 1) continue;
    plan.count *= size;
    Axis& axis = plan.axes[rank++];
    axis = {size};
    for (const auto& [tensor, number] : operands.all()) {
      axis.strides[number] = BroadcastStride(*tensor, from_end);
    }
  }
  operands.SortByAddress({plan.axes, rank}, kFirstOutput);
  plan.rank = operands.Merge({plan.axes, rank});

  for (const auto& [tensor, number] : operands.all()) {
    plan.operands[number] = {operands.address(number), tensor->dtype,
                             tensor->is_host_number()};
  }
  return plan;
}

}  // namespace treefold
