#include "tests/fuzz/drawn_call.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/support/data/formats.h"

namespace treefold::fuzz {
namespace {

using Fill = Buffer::Fill;

DLDataType DrawDType(const Op& op, Choices& choices) {
  return test::FindFormat(Info(choices.Among(op.dtypes)).name).dlpack();
}

test::Shape WithSomeAxesBroadcast(test::Shape shape, Choices& choices) {
  if (!choices.OneIn(3)) return shape;
  shape.erase(shape.begin(),
              shape.begin() + choices.Between(0, std::ssize(shape)));
  for (int64_t& size : shape) size = choices.OneIn(2) ? 1 : size;
  return shape;
}

}  // namespace

DrawnCall::DrawnCall(Choices& choices)
    : choices_(choices),
      op_(choices.Among(Catalog())),
      shape_(DrawShape(choices)),
      tensors_(choices),
      call_{.abi_version = TREEFOLD_ABI_VERSION,
            .op = static_cast<int32_t>(&op_ - Catalog().data()),
            .keepdims = choices.Pick({0, 1, -7})} {
  const bool is_sharded =
      op_.kind == Kind::kReduce && !shape_.empty() && choices.OneIn(4);
  DrawAxes(is_sharded);
  DrawInputs();
  DrawOptions();
  if (is_sharded) DrawShard();
  if (!is_sharded || shard_.step == TREEFOLD_FINISH) DrawOutputs();
  SpoilFields();
}

void DrawnCall::DrawAxes(bool is_sharded) {
  const int rank = static_cast<int>(shape_.size());
  if (!is_sharded &&
      (rank == 0 || op_.kind == Kind::kMap || choices_.OneIn(4))) {
    axes_ = test::AllAxes(shape_);
    call_.num_axes = TREEFOLD_ALL_AXES;
    return;
  }
  const bool takes_one =
      (is_sharded || op_.one_axis_or_all) && !choices_.Spoils();
  test::Axes unused = test::AllAxes(shape_);
  for (int n = takes_one ? 1 : choices_.Between(0, rank); n > 0; --n) {
    const int64_t axis = choices_.Among(unused);
    std::erase(unused, axis);
    axes_.push_back(choices_.OneIn(2) ? axis - rank : axis);
  }
  if (!axes_.empty() && choices_.Breaks("an axis is repeated")) {
    axes_.push_back(axes_.front());
  }
  if (choices_.Breaks("an axis is out of range")) {
    axes_.push_back(choices_.Pick<int64_t>(
        {rank, -rank - 1, int64_t{1} << 32, INT64_MAX, INT64_MIN}));
  }
  axes_.shrink_to_fit();
  call_.axes = axes_.data();
  call_.num_axes = static_cast<int32_t>(axes_.size());
}

void DrawnCall::DrawInputs() {
  const DLDataType data = DrawDType(op_, choices_);
  for (const Op::Input& input : op_.inputs) {
    if (!inputs_.empty() && (input.if_absent.has_value()
                                 ? choices_.OneIn(3)
                                 : choices_.Breaks("an input is missing"))) {
      inputs_.push_back({.ndim = TREEFOLD_ABSENT});
      continue;
    }
    test::Shape shape = IsForEachElement(input.role)
                            ? shape_
                            : test::RowShape(shape_, axes_, call_.keepdims);
    if (!inputs_.empty()) {
      shape = choices_.Spoils() ? DrawShape(choices_)
                                : WithSomeAxesBroadcast(shape, choices_);
    }
    const bool is_labels = input.role == Role::kLabels;
    const DLDataType dtype =
        input.role == Role::kData ? data
        : is_labels
            ? choices_.Pick({test::kInt64, test::kInt32, test::kUInt8}).dlpack()
            : choices_.Among(test::kFloatFormats).dlpack();
    const bool is_noise = is_labels ? choices_.Spoils() : !choices_.OneIn(8);
    inputs_.push_back(tensors_.Input(dtype, std::move(shape),
                                     is_noise ? Fill::kNoise : Fill::kZeros));
  }
  while (inputs_.back().ndim == TREEFOLD_ABSENT && choices_.OneIn(2)) {
    inputs_.pop_back();
  }
  inputs_.shrink_to_fit();
  call_.inputs = inputs_.data();
  call_.num_inputs = static_cast<int32_t>(inputs_.size());
}

void DrawnCall::DrawOptions() {
  if (choices_.Spoils()) call_.dtype = DrawDType(op_, choices_);
  if (choices_.Spoils()) call_.dtype = choices_.Among(test::kFormats).dlpack();
  if (op_.methods.size() > 1) {
    parameter_ = choices_.Among(op_.methods).when;
    call_.parameter = &parameter_;
  }
  if (choices_.Spoils()) {
    parameter_ = choices_.Pick<double>(
        {0, 1, -1, 0.5, 1e-300, 1e300, 0x1p63, HUGE_VAL, -HUGE_VAL, NAN});
    call_.parameter = &parameter_;
    if (std::isnan(parameter_) && op_.kind == Kind::kReduce) {
      choices_.NoteFault("the parameter is NaN");
    }
  }
}

void DrawnCall::DrawShard() {
  int64_t length = 1;
  for (const int64_t axis : test::AllAxes(shape_)) {
    if (test::Reduces(axes_, shape_, axis)) length = shape_[axis];
  }
  const auto neighbour = [&]() -> int64_t {
    return choices_.Spoils() ? choices_.Edge() : choices_.Between(0, 1000);
  };
  lengths_ = {neighbour(), length, neighbour()};
  shard_ = {.step = choices_.Pick({TREEFOLD_FOLD, TREEFOLD_MERGE,  //
                                   TREEFOLD_FINISH}),
            .offset = lengths_.front(),
            .lengths = lengths_.data(),
            .num_shards = static_cast<int32_t>(lengths_.size()),
            .next_pass = choices_.OneIn(2) ? nullptr : &next_pass_};
  for (const int64_t each : lengths_) {
    if (__builtin_add_overflow(shard_.row_length, each, &shard_.row_length) ||
        each < 0) {
      choices_.NoteFault("a shard's length is impossible");
    }
  }
  if (choices_.Spoils()) shard_.offset = choices_.Edge();
  if (choices_.Spoils()) shard_.row_length = choices_.Edge();
  if (choices_.Spoils()) shard_.num_shards = choices_.Between(-1, 2);
  call_.shard = &shard_;
  // Empty rows have no states, so their finish looks at no buffer.
  if (shard_.step != TREEFOLD_FINISH || shard_.row_length != 0) {
    DrawShardBuffers();
  }
  if (choices_.Breaks("a step is unknown"))
    shard_.step = choices_.Pick({3, -1});
  if (shard_.num_shards > 0 && choices_.Breaks("the lengths are null")) {
    shard_.lengths = nullptr;
  }
}

void DrawnCall::DrawShardBuffers() {
  treefold_shard_sizes sizes = {.num_passes = 1};
  treefold_infer_shard(&call_, &sizes);
  shard_.pass = choices_.Spoils() ? choices_.Edge<int32_t>()
                                  : choices_.Between(0, sizes.num_passes - 1);
  treefold_infer_shard(&call_, &sizes);

  const bool merges = shard_.step == TREEFOLD_MERGE;
  shard_.totals_bytes = sizes.totals_bytes;
  shard_.partial_bytes = sizes.partial_bytes;
  shard_.totals = tensors_.WrittenBytes(sizes.totals_bytes, Fill::kZeros);
  shard_.partials = tensors_.WrittenBytes(
      sizes.partial_bytes * (merges ? lengths_.size() : 1),
      merges ? Fill::kZeros : Fill::kNoise);
  for (size_t* bytes : {&shard_.totals_bytes, &shard_.partial_bytes}) {
    if (*bytes > 0 && choices_.Breaks("a buffer is too small")) *bytes -= 8;
  }
  if (merges && sizes.partial_bytes > 0 &&
      choices_.Breaks("the partials' size overflows")) {
    shard_.partial_bytes = size_t{1} << 63;
  }
}

void DrawnCall::DrawOutputs() {
  const int most = static_cast<int>(op_.outputs.size());
  outputs_.resize(op_.kind == Kind::kReduce && op_.writes_elements()
                      ? choices_.Between(1, most)
                      : most);
  call_.outputs = outputs_.data();
  call_.num_outputs = static_cast<int32_t>(outputs_.size());
  for (int32_t i = 0; i < call_.num_outputs; ++i) {
    treefold_output_spec spec = {.dtype = test::kFloat32.dlpack()};
    treefold_infer_output(&call_, i, &spec);
    outputs_[i] =
        tensors_.Output(spec.dtype, {spec.shape, spec.shape + spec.ndim},
                        op_.kind == Kind::kMap);
  }
}

void DrawnCall::SpoilFields() {
  const auto outside = [&](size_t first, size_t last) {
    return choices_.Pick({static_cast<int32_t>(first) - 1, INT32_MIN,
                          static_cast<int32_t>(last) + 1, INT32_MAX});
  };
  if (choices_.Breaks("the version is unknown")) {
    call_.abi_version = outside(TREEFOLD_ABI_VERSION, TREEFOLD_ABI_VERSION);
  }
  if (choices_.Breaks("the op is unknown")) {
    call_.op = outside(0, Catalog().size() - 1);
  }
  if (choices_.Breaks("num_inputs is out of range")) {
    call_.num_inputs = outside(1, op_.inputs.size());
  }
  if (choices_.Breaks("num_axes is negative")) {
    call_.num_axes = choices_.Pick({-2, INT32_MIN});
  }
  if (choices_.Breaks("the inputs are null")) call_.inputs = nullptr;
  if (call_.num_axes > 0 && choices_.Breaks("the axes are null")) {
    call_.axes = nullptr;
  }
  if (outputs_.empty()) return;
  if (choices_.Breaks("num_outputs is out of range")) {
    call_.num_outputs = outside(1, op_.outputs.size());
  }
  if (choices_.Breaks("the outputs are null")) call_.outputs = nullptr;
}

}  // namespace treefold::fuzz
