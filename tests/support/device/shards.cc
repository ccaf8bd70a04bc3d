#include "tests/support/device/shards.h"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "tests/support/device/lender.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

// One shard's views of a call's tensors.
class Rank {
 public:
  Rank(const Call& call, const treefold_call& whole, bool writes_elements,
       int64_t offset, int64_t length)
      : call_(whole),
        inputs_(whole.inputs, whole.inputs + whole.num_inputs),
        outputs_(whole.outputs, whole.outputs + whole.num_outputs),
        offset_(offset),
        length_(length) {
    const int64_t rank = whole.inputs->ndim;
    from_end_ = rank - (call.axes[0] + rank) % rank;
    Narrow(inputs_[0]);
    const Signature& signature = SignatureOf(call.op);
    for (size_t i = 1; i < inputs_.size(); ++i) {
      DLTensor& input = inputs_[i];
      if (signature.others[i - 1].is_for_each_element() &&
          input.ndim >= from_end_ && input.shape[input.ndim - from_end_] != 1) {
        Narrow(input);
      }
    }
    if (writes_elements) Narrow(outputs_[0]);
    call_.inputs = inputs_.data();
    call_.outputs = outputs_.data();
    call_.shard = &shard_;
  }
  Rank(const Rank&) = delete;
  Rank& operator=(const Rank&) = delete;

  const treefold_call& With(const treefold_shard& step) {
    shard_ = step;
    shard_.offset = offset_;
    return call_;
  }

 private:
  void Narrow(DLTensor& tensor) {
    Shape& shape =
        sizes_.emplace_back(tensor.shape, tensor.shape + tensor.ndim);
    if (tensor.strides == nullptr) {
      tensor.strides = sizes_.emplace_back(StridesOf(shape, {})).data();
    }
    const int64_t axis = tensor.ndim - from_end_;
    shape[axis] = length_;
    tensor.shape = shape.data();
    if (length_ == 0) return;
    tensor.data = static_cast<std::byte*>(tensor.data) +
                  offset_ * tensor.strides[axis] * (tensor.dtype.bits / 8);
  }

  treefold_call call_;
  treefold_shard shard_ = {};
  std::vector<DLTensor> inputs_;
  std::vector<DLTensor> outputs_;
  std::deque<Shape> sizes_;
  int64_t from_end_;
  int64_t offset_;
  int64_t length_;
};

}  // namespace

absl::Status RunInShards(const Call& call, const treefold_call& whole) {
  treefold_op_info info;
  treefold_describe_op(whole.op, &info);
  std::deque<Rank> ranks;
  int64_t row_length = 0;
  for (const int64_t length : call.shards) {
    ranks.emplace_back(call, whole, info.writes_elements != 0, row_length,
                       length);
    row_length += length;
  }

  int32_t next_pass = 0;
  treefold_shard step = {.row_length = row_length,
                         .lengths = call.shards.data(),
                         .num_shards = static_cast<int32_t>(ranks.size()),
                         .next_pass = &next_pass};
  absl::Status status;
  const auto run = [&](Rank& rank, const treefold_shard& shard) {
    if (status.ok()) status = Lender(call).Run(rank.With(shard));
  };
  treefold_shard_sizes sizes;
  DeviceMemory totals;
  do {
    step.pass = next_pass;
    if (treefold_infer_shard(&ranks[0].With(step), &sizes) != TREEFOLD_OK) {
      return absl::UnknownError(treefold_last_error());
    }
    if (step.pass == 0) totals = Poisoned(sizes.totals_bytes, call.guard);
    const DeviceMemory partials =
        Poisoned(ranks.size() * sizes.partial_bytes, call.guard);
    treefold_shard fold = {
        .step = TREEFOLD_FOLD,
        .pass = step.pass,
        .row_length = step.pass == 0 ? row_length + 99 : row_length,
        .partial_bytes = sizes.partial_bytes,
        .totals = totals.get(),
        .totals_bytes = sizes.totals_bytes};
    for (size_t i = 0; i < ranks.size(); ++i) {
      fold.partials = partials.get() + i * sizes.partial_bytes;
      run(ranks[i], fold);
    }
    step.step = TREEFOLD_MERGE;
    step.partials = partials.get();
    step.partial_bytes = sizes.partial_bytes;
    step.totals = totals.get();
    step.totals_bytes = sizes.totals_bytes;
    run(ranks[(row_length + step.pass) % ranks.size()], step);
  } while (status.ok() && next_pass < sizes.num_passes);

  // Any one of them must give the results for each row, so they take turns at
  // being the only one.
  step.step = TREEFOLD_FINISH;
  const size_t chosen = row_length % ranks.size();
  for (size_t i = 0; i < ranks.size() && status.ok(); ++i) {
    if (i != chosen && info.writes_elements == 0) continue;
    treefold_call finish = ranks[i].With(step);
    if (i != chosen) finish.num_outputs = 1;
    status = Lender(call).Run(finish);
  }
  return status;
}

}  // namespace treefold::test
