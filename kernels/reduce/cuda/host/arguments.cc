#include "kernels/reduce/cuda/host/arguments.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/cuda/launch/checks.h"
#include "kernels/reduce/plan/runs.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold::cuda {
namespace {

std::span<const Axis> AxesOf(const ReducePlan& plan) {
  return {plan.axes, plan.axes + plan.reduced_rank + plan.kept_rank};
}

Route RouteOf(const ReducePlan& plan, int number) {
  const Input& input = plan.inputs[number];
  if (input.is_absent) return Route::kConstant;
  if (!IsUnbroken(plan, number)) return Route::kIndexed;
  const bool widens =
      Info(input.dtype).accumulator == Info(plan.dtype).accumulator;
  if (input.role == Role::kData) {
    const bool is_exact = widens && Holds(plan.dtype, input.dtype);
    return (is_exact || plan.dtype == DType::kBool) &&
                   input.dtype == plan.inputs[kInput].dtype
               ? Route::kDirect
               : Route::kIndexed;
  }
  if (!widens) return Route::kIndexed;
  return plan.axes[0].strides[number] == 0 ? Route::kConstant : Route::kDirect;
}

void SetOperands(const ReducePlan& plan, Arguments& arguments) {
  arguments.first_row_input = 0;
  for (int i = 0; i < plan.num_inputs; ++i) {
    const Role role = plan.inputs[i].role;
    if (role != Role::kRow) ++arguments.first_row_input;
    arguments.routes[i] = RouteOf(plan, i);
    // The first input's route stands for all of the data.
    if (role == Role::kData && arguments.routes[i] != Route::kDirect) {
      arguments.routes[kInput] = Route::kIndexed;
    }
  }
  std::ranges::fill(arguments.output_of, -1);
  for (int i = 0; i < plan.num_outputs; ++i) {
    const Result result = plan.outputs[i].result;
    if (result != Result::kElements) {
      arguments.output_of[static_cast<int>(result)] = i;
    } else {
      arguments.routes[kFirstOutput] =
          IsUnbroken(plan, kFirstOutput) ? Route::kDirect : Route::kIndexed;
    }
  }
}

void SetInputBounds(const ReducePlan& plan, Arguments& arguments) {
  const Input& input = plan.inputs[kInput];
  const int bytes = Info(input.dtype).bytes;
  arguments.input_begin = reinterpret_cast<uintptr_t>(input.data);
  arguments.input_end = arguments.input_begin + bytes;
  for (const Axis& axis : AxesOf(plan)) {
    const int64_t reach = (axis.size - 1) * axis.strides[kInput] * bytes;
    (reach < 0 ? arguments.input_begin : arguments.input_end) += reach;
  }
}

void CopyPlan(const ReducePlan& from, DevicePlan& to) {
  std::copy_n(from.inputs, from.num_inputs, to.inputs);
  std::copy_n(from.outputs, from.num_outputs, to.outputs);
  to.dtype = from.dtype;
  to.parameter = from.parameter;
  to.num_rows = from.num_rows;
  to.row_length = from.row_length;
  to.reduced_rank = from.reduced_rank;
  to.kept_rank = from.kept_rank;
  std::ranges::copy(AxesOf(from), to.axes);
}

}  // namespace

absl::Status CheckPlan(const ReducePlan& plan) {
  TREEFOLD_RETURN_IF_ERROR(CheckRank(plan.reduced_rank + plan.kept_rank));
  for (const Input& input : std::span(plan.inputs, plan.num_inputs)) {
    TREEFOLD_RETURN_IF_ERROR(CheckAlignment(input.data, input.dtype));
  }
  const DTypeInfo& data = Info(plan.dtype);
  for (const Output& output : std::span(plan.outputs, plan.num_outputs)) {
    TREEFOLD_RETURN_IF_ERROR(CheckAlignment(output.data, output.dtype));
    const DTypeInfo& result = Info(output.dtype);
    const bool fits = data.is_integer() || output.result == Result::kIndex
                          ? result.is_integer()
                          : result.accumulator == data.accumulator;
    if (!fits) {
      return absl::UnimplementedError(
          Message("CUDA cannot reduce %s to %s", data.name, result.name));
    }
  }
  return absl::OkStatus();
}

Arguments ArgumentsOf(const ReducePlan& plan, const Launch& launch,
                      void* scratch) {
  Arguments arguments;
  arguments.launch = launch;
  arguments.stage = kAllStages;
  arguments.scratch = static_cast<std::byte*>(scratch);
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    const size_t at = launch.partials_bytes + pass * launch.totals_bytes;
    arguments.totals[pass] =
        arguments.scratch + std::min(at, launch.scratch_bytes);
  }
  arguments.is_shard = false;
  arguments.whole_length = plan.row_length;
  arguments.offset = 0;
  arguments.label_elements = nullptr;
  arguments.rows = plan.kept().inner();
  SetInputBounds(plan, arguments);
  SetOperands(plan, arguments);
  CopyPlan(plan, arguments.plan);
  return arguments;
}

}  // namespace treefold::cuda
