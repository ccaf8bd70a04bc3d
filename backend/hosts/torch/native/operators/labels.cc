#include "backend/hosts/torch/native/operators/labels.h"

#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/calls/maps.h"
#include "backend/hosts/torch/native/calls/run.h"

namespace treefold::torch_plugin {
namespace {

const int32_t kSumOp = treefold_find_op("sum");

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

}  // namespace

void PickLosses(Call& call, const Tensor& out, const Tensor& x,
                const Labels& labels, const Tensor& weight) {
  Aten<2>(x.rank() == 2 ? "aten::nll_loss_forward" : "aten::nll_loss2d_forward",
          "output", x, labels.classes, OptionalTensor{weight},
          /*reduction=*/int64_t{kNone}, labels.ignore_index, out.handle,
          /*total_weight=*/call.TorchTemporary(x, {}, x.dtype).handle);
}

Tensor PickWeights(Call& call, const Labels& labels, const Tensor& weight) {
  const Tensor& classes = labels.classes;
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
  const Tensor ones = UnlessIgnored(call, labels, Tensor::Number(kOne));
  Tensor count = call.Temporary(ones, {}, kFloat64);
  Run(call, {kSumOp, {&ones}, ones.all_axes()}, {&count});
  return count;
}

void FinishLoss(Call& call, const Tensor& out, const Tensor& total,
                const Tensor& divisor) {
  Add(call, divisor ? total : out, total, Tensor::Number(kZero));
  if (divisor) Divide(call, out, total, divisor);
}

}  // namespace treefold::torch_plugin
