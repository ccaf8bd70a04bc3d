#include "kernels/reduce/cpu/driver/row_operands.h"

#include <cstdint>

#include "kernels/cpu/copier.h"
#include "kernels/reduce/cpu/driver/labels.h"

namespace treefold::cpu {

RowFacts ReadRowFacts(const Job& job, Batch batch, std::byte* workspace) {
  const ReducePlan& plan = job.plan;
  const WorkspaceLayout& layout = job.schedule.workspace;
  RowFacts facts = {batch.rows, plan.row_length, plan.parameter};
  std::byte* array = workspace + layout.row_inputs;
  int next = 0;
  for (int operand = 1; operand < plan.num_inputs; ++operand) {
    const Input& input = plan.inputs[operand];
    if (input.role == Role::kLabels && !input.is_absent) {
      facts.label_positions = array;
      facts.label_elements = array + layout.row_array_bytes;
      ReadLabels(job, operand, batch, array, array + layout.row_array_bytes);
      array += 2 * layout.row_array_bytes;
    } else if (input.role == Role::kRow) {
      Copier(*job.routines.copy_table, input.dtype,
             job.routines.footprint.accumulator())(
          {job.RowAddress(operand, batch.first_row), 0,
           job.batch_axis().strides[operand]},
          {array, 0, 1}, 1, batch.rows);
      facts.inputs[next++] = array;
      array += layout.row_array_bytes;
    }
  }
  return facts;
}

void FinishRows(const Job& job, Batch batch, const RowFacts& facts,
                const void* reducers, void* epilogues, std::byte* workspace) {
  const ReducePlan& plan = job.plan;
  const Footprint& footprint = job.routines.footprint;
  const WorkspaceLayout& layout = job.schedule.workspace;
  const int first = footprint.writes_elements ? 1 : 0;
  const auto wide_type = [&](const Output& output) {
    return output.result == Result::kIndex ? DType::kInt64
                                           : footprint.accumulator();
  };
  const auto stride = [&](int i) {
    return job.batch_axis().strides[kFirstOutput + i];
  };
  const auto tile = [&](int i) {
    return workspace + layout.row_outputs + i * layout.row_array_bytes;
  };

  Destinations destinations = {};
  unsigned tiled = 0;
  for (int i = first; i < plan.num_outputs; ++i) {
    const Output& output = plan.outputs[i];
    const bool is_wide = KeepsBits(wide_type(output), output.dtype);
    const bool is_narrow = !is_wide && output.dtype == footprint.element &&
                           !Info(output.dtype).is_integer();
    Destination& destination = destinations[static_cast<int>(output.result)];
    if (stride(i) == 1 && (is_wide || is_narrow)) {
      destination = {job.RowAddress(kFirstOutput + i, batch.first_row),
                     is_narrow};
    } else {
      destination = {tile(i), false};
      tiled |= 1U << i;
    }
  }
  job.routines.finish(reducers, workspace + layout.totals, facts, destinations,
                      epilogues);

  for (int i = first; tiled >> i != 0; ++i) {
    if ((tiled >> i & 1) == 0) continue;
    const Output& output = plan.outputs[i];
    Copier(*job.routines.copy_table, wide_type(output), output.dtype)(
        {tile(i), 0, 1},
        {job.RowAddress(kFirstOutput + i, batch.first_row), 0, stride(i)}, 1,
        batch.rows);
  }
}

}  // namespace treefold::cpu
