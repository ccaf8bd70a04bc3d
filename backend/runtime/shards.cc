#include "backend/runtime/shards.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "absl/numeric/int128.h"
#include "backend/runtime/stages.h"
#include "kernels/reduce/plan/planner.h"
#include "kernels/reduce/shard/shard_kernel.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

using Step = Shard::Step;

// So that no count of bytes overflows.
constexpr int64_t kMaxRows = int64_t{1} << 48;

absl::Status CheckLengths(const Shard& shard) {
  if (shard.lengths.empty() && shard.step != Step::kMerge) {
    return absl::OkStatus();
  }
  absl::int128 sum = 0;
  for (const int64_t length : shard.lengths) {
    if (length < 0) {
      return absl::InvalidArgumentError(
          Message("a shard has length %d", length));
    }
    sum += length;
  }
  if (sum == shard.row_length) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Message("the shards' lengths add up to %d, not row_length %d", sum,
              shard.row_length));
}

absl::Status CheckBuffer(std::string_view name, const void* data, size_t bytes,
                         size_t needed) {
  if (bytes < needed) {
    return absl::InvalidArgumentError(
        Message("%s must have at least %d bytes, not %d", name, needed, bytes));
  }
  if (needed > 0 && data == nullptr) {
    return absl::InvalidArgumentError(Message("%s is null", name));
  }
  if (needed > 0 &&
      (reinterpret_cast<uintptr_t>(data) | bytes) % kStateAlignment != 0) {
    return absl::InvalidArgumentError(Message(
        "the address and size of %s must be multiples of %d, not %p and %d",
        name, kStateAlignment, data, bytes));
  }
  return absl::OkStatus();
}

// The first `used` bytes of each of `count` buffers that lie `pitch` apart.
absl::StatusOr<Extent> BufferExtent(std::byte* data, size_t used, size_t count,
                                    size_t pitch) {
  const int64_t shape[] = {static_cast<int64_t>(count),
                           static_cast<int64_t>(used)};
  const int64_t strides[] = {
      static_cast<int64_t>(std::min<size_t>(pitch, INT64_MAX)), 1};
  absl::StatusOr<Extent> extent = ExtentOf(TensorView{.data = data,
                                                      .dtype = DType::kUInt8,
                                                      .shape = shape,
                                                      .strides = strides});
  if (extent.ok()) return extent;
  return absl::InvalidArgumentError(Message(
      "%d buffers of %d bytes reach outside the address space", count, pitch));
}

absl::Status CheckApart(std::string_view name, Extent buffer,
                        const Extents& tensors) {
  const auto overlaps = [&](Extent tensor) { return tensor.Overlaps(buffer); };
  const bool meets_input = std::ranges::any_of(tensors.inputs, overlaps);
  if (!meets_input && std::ranges::none_of(tensors.outputs, overlaps)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      Message("the %s share memory with an %s", name,
              meets_input ? "input" : "output"));
}

// The totals of softmax must also serve logsumexp, which has a second sum. So
// it runs as logsumexp's gradient for a gradient of 1, which has the same bits.
Call WithSharedTotals(Call call) {
  if (call.op->name == "softmax") {
    call.op = &*std::ranges::find(Catalog(), "logsumexp_backward", &Op::name);
    CheckCall(call).IgnoreError();  // It takes all that softmax does.
  }
  return call;
}

// A step, checked but for its memory, and planned.
class PlannedStep {
 public:
  PlannedStep(const Call& call, const Shard& shard)
      : call_(call), shard_(shard) {}

  // `memory`, if not null, receives the outcome of CheckMemory.
  absl::Status Prepare(Extents* memory = nullptr) {
    const Call served = WithSharedTotals(call_);
    TREEFOLD_ASSIGN_OR_RETURN(entry, FindKernel(served));
    kernel_ = entry->kernel->for_shards();
    if (kernel_ == nullptr) {
      return absl::InvalidArgumentError(
          Message("%s has no steps: call it on each shard", call_.op->name));
    }
    if (call_.axes.size() != 1) {
      return absl::InvalidArgumentError(Message(
          "a sharded call reduces one axis, not %d", call_.axes.size()));
    }
    TREEFOLD_RETURN_IF_ERROR(CheckOutputs(call_));
    TREEFOLD_RETURN_IF_ERROR(memory == nullptr ? CheckStrides(call_)
                                               : CheckMemory(call_, *memory));
    plan_ = MakeShardPlan(served);
    TREEFOLD_RETURN_IF_ERROR(CheckRanges());
    return CheckLengths(shard_);
  }

  ShardSizes sizes() const {
    const StateLayout layout(plan_, kernel_->passes());
    ShardSizes sizes = {layout.num_passes(), 0, layout.TotalsBytes()};
    if (shard_.step == Step::kFinish) return sizes;
    sizes.partial_bytes =
        layout.PartialBytes(shard_.pass, shard_.offset, plan_.row_length);
    int64_t offset = 0;
    for (const int64_t length : shard_.lengths) {
      sizes.partial_bytes =
          std::max(sizes.partial_bytes,
                   layout.PartialBytes(shard_.pass, offset, length));
      offset += length;
    }
    return sizes;
  }

  absl::StatusOr<size_t> ScratchBytes(const Resources& resources) const {
    if (is_idle()) return 0;
    return kernel_->ScratchBytes(plan_, shard_, resources);
  }

  absl::Status CheckBuffers(const Extents& tensors) const {
    const ShardSizes needed = sizes();
    TREEFOLD_RETURN_IF_ERROR(CheckBuffer(
        "totals", shard_.totals, shard_.totals_bytes, needed.totals_bytes));
    TREEFOLD_RETURN_IF_ERROR(CheckBuffer("a partial", shard_.partials,
                                         shard_.partial_bytes,
                                         needed.partial_bytes));
    TREEFOLD_ASSIGN_OR_RETURN(
        totals, BufferExtent(shard_.totals, needed.totals_bytes, 1,
                             shard_.totals_bytes));
    TREEFOLD_ASSIGN_OR_RETURN(
        partials,
        BufferExtent(shard_.partials, needed.partial_bytes,
                     shard_.step == Step::kMerge ? shard_.lengths.size() : 1,
                     shard_.partial_bytes));
    if (partials.Overlaps(totals)) {
      return absl::FailedPreconditionError(
          "the partials share memory with the totals");
    }
    TREEFOLD_RETURN_IF_ERROR(CheckApart("totals", totals, tensors));
    return CheckApart("partials", partials, tensors);
  }

  absl::StatusOr<int> Run(const Resources& resources,
                          ScratchSource get_scratch) const {
    if (is_idle()) return static_cast<int>(kernel_->passes().size());
    return kernel_->Run(plan_, shard_, resources, [&](size_t bytes) {
      return TakeScratch(get_scratch, bytes);
    });
  }

 private:
  bool is_idle() const { return plan_.num_rows == 0 || shard_.row_length == 0; }

  absl::Status CheckRanges() const {
    if (shard_.offset < 0 ||
        shard_.offset > shard_.row_length - plan_.row_length) {
      return absl::InvalidArgumentError(
          Message("a shard of length %d at offset %d is outside a row of %d",
                  plan_.row_length, shard_.offset, shard_.row_length));
    }
    const int64_t passes = std::ssize(kernel_->passes());
    if (shard_.step != Step::kFinish &&
        (shard_.pass < 0 || shard_.pass >= passes)) {
      return absl::InvalidArgumentError(
          Message("pass %d of %s is outside [0, %d)", shard_.pass,
                  call_.op->name, passes));
    }
    if (plan_.num_rows <= kMaxRows) return absl::OkStatus();
    return absl::InvalidArgumentError(
        Message("a sharded call has at most %d rows, not %d", kMaxRows,
                plan_.num_rows));
  }

  const Call& call_;
  const Shard& shard_;
  const ShardKernel* kernel_ = nullptr;
  ReducePlan plan_;
};

// With empty rows there are no states, and any shard is the whole.
bool IsWholeCall(const Shard& shard) {
  return shard.step == Step::kFinish && shard.row_length == 0;
}

}  // namespace

absl::StatusOr<ShardSizes> SizesOf(const Call& call, const Shard& shard) {
  PlannedStep step(call, shard);
  TREEFOLD_RETURN_IF_ERROR(step.Prepare());
  return step.sizes();
}

absl::StatusOr<int> RunStep(const Call& call, const Shard& shard,
                            const Resources& resources,
                            ScratchSource get_scratch) {
  PlannedStep step(call, shard);
  Extents tensors = {};
  TREEFOLD_RETURN_IF_ERROR(step.Prepare(&tensors));
  if (IsWholeCall(shard)) {
    TREEFOLD_RETURN_IF_ERROR(Run(call, resources, get_scratch));
    return 0;
  }
  TREEFOLD_RETURN_IF_ERROR(step.CheckBuffers(tensors));
  TREEFOLD_ASSIGN_OR_RETURN(next_pass, step.Run(resources, get_scratch));
  if (shard.step == Step::kFinish) CountServed(call);
  return next_pass;
}

absl::StatusOr<size_t> StepScratchBytes(const Call& call, const Shard& shard,
                                        const Resources& resources) {
  PlannedStep step(call, shard);
  TREEFOLD_RETURN_IF_ERROR(step.Prepare());
  if (IsWholeCall(shard)) return ScratchBytes(call, resources);
  TREEFOLD_ASSIGN_OR_RETURN(bytes, step.ScratchBytes(resources));
  return PaddedScratchBytes(bytes);
}

}  // namespace treefold
