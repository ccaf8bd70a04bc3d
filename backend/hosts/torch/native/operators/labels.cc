#include "backend/hosts/torch/native/operators/labels.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/calls/maps.h"
#include "backend/hosts/torch/native/calls/run.h"

namespace treefold::torch_plugin {
namespace {

const int32_t kSumOp = treefold_find_op("sum");

// The usual labels are dense, int64 and on the CPU. They are read here, since a
// call of torch's costs a microsecond. Empty for others, which torch reads.
std::span<const int64_t> UsualLabels(const Labels& labels) {
  const Tensor& classes = labels.classes;
  if (!classes.on_cpu() || classes.dtype != kInt64 || classes.data == nullptr ||
      !classes.is_contiguous()) {
    return {};
  }
  return {static_cast<const int64_t*>(classes.data),
          static_cast<size_t>(classes.shape.Product())};
}

// Floats to pick from, as [batch, classes, positions]. Strides count elements,
// and that of the positions is 1.
struct Table {
  const void* data;
  int64_t num_classes;
  int64_t num_positions;
  int64_t batch_stride;
  int64_t class_stride;
  bool is_negated;
};

// `Bits` is an unsigned integer as wide as the floats.
template <class Bits>
void GatherAs(Bits* out, const Table& table, const Labels& labels) {
  const auto sign =
      static_cast<Bits>(Bits{table.is_negated} << (8 * sizeof(Bits) - 1));
  const int64_t ignored = labels.ignore_index;
  const auto* sample = static_cast<const Bits*>(table.data);
  int64_t position = 0;
  for (const int64_t label : UsualLabels(labels)) {
    if (label == ignored) {
      *out++ = 0;
    } else {
      Require(0 <= label && label < table.num_classes,
              "a label is out of range");
      *out++ = sample[label * table.class_stride + position] ^ sign;
    }
    if (++position == table.num_positions) {
      position = 0;
      sample += table.batch_stride;
    }
  }
}

// Copies the element that each of the usual labels names, or +0 if it is
// ignored.
void Gather(const Tensor& out, const Table& table, const Labels& labels) {
  switch (out.dtype.bits) {
    case 16:
      return GatherAs(static_cast<uint16_t*>(out.data), table, labels);
    case 32:
      return GatherAs(static_cast<uint32_t*>(out.data), table, labels);
    default:
      return GatherAs(static_cast<uint64_t*>(out.data), table, labels);
  }
}

// 0 for each label that is ignored, and `value` for the others. float64 holds
// any label exactly.
Tensor UnlessIgnored(Call& call, const Labels& labels, const Tensor& value) {
  const Tensor& classes = labels.classes;
  const auto ignored = static_cast<double>(labels.ignore_index);
  Tensor out = call.Temporary(classes, classes.shape, kFloat64);
  WhereEqual(call, out, classes, Tensor::Number(ignored), Tensor::Number(kZero),
             value);
  return out;
}

// Whether Gather can pick the losses.
bool CanGather(const Tensor& x, const Labels& labels) {
  return !UsualLabels(labels).empty() && x.data != nullptr &&
         (x.rank() == 2 || x.is_contiguous());
}

}  // namespace

void PickLosses(Call& call, const Tensor& out, const Tensor& x,
                const Labels& labels, const Tensor& weight) {
  if (!weight && CanGather(x, labels)) {
    const int64_t positions = RowLength(x.shape, Axes::Range(2, x.rank()));
    return Gather(out,
                  {x.data, x.shape[1], positions, x.strides[0], x.strides[1],
                   /*is_negated=*/true},
                  labels);
  }
  Aten<2>(x.rank() == 2 ? "aten::nll_loss_forward" : "aten::nll_loss2d_forward",
          "output", x, labels.classes, OptionalTensor{weight},
          /*reduction=*/int64_t{kNone}, labels.ignore_index, out.handle,
          /*total_weight=*/call.TorchTemporary(x, {}, x.dtype).handle);
}

Tensor UnweightedLosses(Call& call, const Tensor& x, const Labels& labels) {
  const Ints& shape = labels.classes.shape;
  Tensor losses = CanGather(x, labels) ? call.Temporary(x, shape, x.dtype)
                                       : call.TorchTemporary(x, shape, x.dtype);
  PickLosses(call, losses, x, labels, {});
  return losses;
}

Tensor PickWeights(Call& call, const Labels& labels, const Tensor& weight) {
  const Tensor& classes = labels.classes;
  if (!UsualLabels(labels).empty() && weight.data != nullptr) {
    Tensor picked = call.Temporary(classes, classes.shape, weight.dtype);
    Gather(picked,
           {weight.data, weight.shape[0], 1, 0, weight.strides[0],
            /*is_negated=*/false},
           labels);
    return picked;
  }
  const Tensor indices = call.TorchTemporary(classes, classes.shape, kInt64);
  const Tensor counted = UnlessIgnored(call, labels, classes);
  Run(call, Conversion(counted, kInt64), {&indices});
  if (call.is_declined()) return {};
  const Tensor picked =
      call.Keep(Aten("aten::take", "", weight.handle, indices.handle));
  const Tensor wide = UnlessIgnored(call, labels, picked);
  Convert(call, picked, wide);
  return picked;
}

Tensor CountLabels(Call& call, const Labels& labels) {
  Tensor count = call.Temporary(labels.classes, {}, kFloat64);
  if (const std::span usual = UsualLabels(labels); !usual.empty()) {
    *static_cast<double*>(count.data) = static_cast<double>(
        std::ssize(usual) - std::ranges::count(usual, labels.ignore_index));
    return count;
  }
  const Tensor ones = UnlessIgnored(call, labels, Tensor::Number(kOne));
  Run(call, {kSumOp, {&ones}, ones.all_axes()}, {&count});
  return count;
}

void FinishLoss(Call& call, const Tensor& out, const Tensor& total,
                const Tensor& divisor) {
  static const int32_t kAddQuotient = treefold_find_op("addcdiv");
  const Tensor zero = Tensor::Number(kZero);
  if (!divisor) return Add(call, out, total, zero);
  RunMap(call, {kAddQuotient, {&zero, &total, &divisor}, {1}}, {&out});
}

}  // namespace treefold::torch_plugin
