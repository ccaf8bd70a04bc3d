#include "kernels/reduce/cpu/driver/labels.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "kernels/cpu/copier.h"

namespace treefold::cpu {
namespace {

// The rows whose labels are on the stack at once.
constexpr int64_t kAtOnce = 256;

std::byte* BytesOf(auto& array) {
  return reinterpret_cast<std::byte*>(array.data());
}

bool IsIgnored(const ReducePlan& plan, int64_t label) {
  return static_cast<double>(label) == plan.parameter;
}

// The usual sizes are one instruction, and not a call.
void CopyElement(const std::byte* from, std::byte* to, int64_t bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 2) {
    std::memcpy(to, from, 2);
  } else {
    std::memcpy(to, from, bytes);
  }
}

// Calls visit(rows before these, labels) for some rows that lie along `axis`.
void ForEachLabelGroup(const Job& job, int operand, const Axis& axis,
                       Batch rows, const auto& visit) {
  const DType dtype = job.plan.inputs[operand].dtype;
  const Copier widen(*job.routines.copy_table, dtype, DType::kInt64);
  const int64_t stride = axis.strides[operand];
  std::byte* const first = job.RowAddress(operand, rows.first_row);
  std::array<int64_t, kAtOnce> labels;
  for (int64_t done = 0; done < rows.rows; done += kAtOnce) {
    const int64_t count = std::min(kAtOnce, rows.rows - done);
    widen({first + done * stride * Info(dtype).bytes, 0, stride},
          {BytesOf(labels), 0, 1}, 1, count);
    visit(done, std::span(labels.data(), count));
  }
}

}  // namespace

std::optional<int64_t> FindLabelOutOfRange(const Job& job, int64_t row_length) {
  const ReducePlan& plan = job.plan;
  const Axis& axis = plan.kept().inner();
  const int operand = plan.labels();
  std::optional<int64_t> found;
  if (operand == 0) return found;
  for (int64_t row = 0; row < plan.num_rows && !found; row += axis.size) {
    ForEachLabelGroup(job, operand, axis, {row, axis.size},
                      [&](int64_t /*done*/, std::span<int64_t> labels) {
                        const auto bad =
                            std::ranges::find_if(labels, [&](int64_t label) {
                              return (label < 0 || label >= row_length) &&
                                     !IsIgnored(plan, label);
                            });
                        if (!found && bad != labels.end()) found = *bad;
                      });
  }
  return found;
}

void ReadLabels(const Job& job, int operand, Batch batch, std::byte* positions,
                std::byte* elements) {
  const ReducePlan& plan = job.plan;
  const Footprint& footprint = job.routines.footprint;
  const DType stored = plan.inputs[kInput].dtype;
  const int64_t bytes = Info(stored).bytes;
  const int64_t lane_bytes = footprint.accumulator_bytes();
  const Copier widen(*job.routines.copy_table, stored, plan.dtype,
                     footprint.accumulator());
  const Copier narrow(*job.routines.copy_table, DType::kInt64,
                      lane_bytes == 4 ? DType::kInt32 : DType::kInt64);
  const int64_t row_stride = job.batch_axis().strides[kInput];
  const std::byte* const first = job.RowAddress(kInput, batch.first_row);

  ForEachLabelGroup(
      job, operand, job.batch_axis(), batch,
      [&](int64_t done, std::span<int64_t> labels) {
        const int64_t count = std::ssize(labels);
        std::array<int64_t, kAtOnce> picked;  // Of `bytes` each.
        std::memset(picked.data(), 0, count * bytes);
        for (int64_t i = 0; i < count; ++i) {
          if (IsIgnored(plan, labels[i])) {
            labels[i] = Label<float>::kIgnored;
            continue;
          }
          labels[i] = static_cast<int64_t>(std::min<uint64_t>(
              static_cast<uint64_t>(labels[i]) - job.offset, plan.row_length));
          if (labels[i] == plan.row_length) continue;
          const int64_t offset = (done + i) * row_stride +
                                 plan.reduced().Offset(labels[i], kInput);
          CopyElement(first + offset * bytes, BytesOf(picked) + i * bytes,
                      bytes);
        }
        widen({BytesOf(picked), 0, 1}, {elements + done * lane_bytes, 0, 1}, 1,
              count);
        narrow({BytesOf(labels), 0, 1}, {positions + done * lane_bytes, 0, 1},
               1, count);
      });
}

}  // namespace treefold::cpu
