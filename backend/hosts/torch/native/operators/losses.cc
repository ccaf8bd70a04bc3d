// The losses that reduce inside their own kernels. Their `out` overloads stay
// torch's, as the quick way to its kernels where there is nothing to reduce.

#include <array>
#include <cstdint>

#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/calls/maps.h"
#include "backend/hosts/torch/native/calls/run.h"
#include "backend/hosts/torch/native/operators/labels.h"
#include "backend/hosts/torch/native/overrides.h"
#include "backend/hosts/torch/native/tensors/promotion.h"

namespace treefold::torch_plugin {
namespace {

const int32_t kSumOp = treefold_find_op("sum");
const int32_t kVecDotOp = treefold_find_op("vecdot");
const int32_t kSumSquaredErrorOp = treefold_find_op("sum_squared_error");

void CheckReduction(Call& call, int64_t reduction) {
  call.DeclineUnless(kNone <= reduction && reduction <= kSum,
                     "the reduction is unknown");
}

void SquaredErrors(Call& call, const Tensor& x, const Tensor& target) {
  if (!x.dtype.is_float() || x.dtype != target.dtype ||
      x.shape != target.shape || x.on_cpu() != target.on_cpu()) {
    return call.PassToStock();
  }
  // Unless both are contiguous, torch chooses the layout as it resizes this.
  const bool is_plain = x.is_contiguous() && target.is_contiguous();
  const Tensor out = call.Result(0, x, is_plain ? x.shape : Ints{0}, x.dtype);
  Aten("aten::mse_loss", "out", x.handle, target.handle, int64_t{kNone},
       out.handle);
}

void MseLoss(Call& call, const Tensor& x, const Tensor& target,
             int64_t reduction) {
  CheckReduction(call, reduction);
  if (reduction == kNone) return SquaredErrors(call, x, target);
  const std::array inputs = {&x, &target};
  const DType dtype = PromotedFloat(inputs).value_or(x.dtype);
  RunIntoResults(call,
                 {.op = reduction == kMean ? call.op() : kSumSquaredErrorOp,
                  .inputs = {&x, &target},
                  .axes = Axes::First(BroadcastShape(inputs).size()),
                  .dtype = dtype},
                 {}, {dtype});
}

// Left in the accumulator's type, where a float16 mean cannot overflow.
Tensor Total(Call& call, DType dtype, const Tensor& x, const Tensor& factors) {
  Tensor total = call.Temporary(x, {}, dtype.accumulator());
  Run(call,
      {.op = factors ? kVecDotOp : kSumOp,
       .inputs = {&x, &factors},
       .axes = x.all_axes(),
       .dtype = total.dtype},
      {&total});
  return total;
}

// `weights` are those that the labels pick, or absent.
Tensor TotalWeight(Call& call, DType dtype, const Labels& labels,
                   const Tensor& weights) {
  return weights ? Total(call, dtype, weights, {}) : CountLabels(call, labels);
}

// For a 2-d or 4-d `x`.
void CheckNllInputs(Call& call, const Tensor& x, const Tensor& classes,
                    const Tensor& weight) {
  RequireSameDevice(x, classes);
  RequireSameDevice(x, weight);
  call.DeclineUnless(x.dtype.is_float() && (!weight || weight.dtype == x.dtype),
                     "the input and the weight are not floats of one dtype");
  call.DeclineUnless(
      classes.dtype == kInt64 || (classes.dtype == kByte && x.rank() == 2),
      "the target is not int64");
  call.DeclineUnless(
      classes.shape == Reduced(x.shape, Axes::Only(1), /*keepdim=*/false) &&
          (!weight || weight.shape == Ints{x.shape[1]}),
      "the shapes do not match");
}

void Nll(Call& call, const Tensor& x, const Labels& labels,
         const Tensor& weight, int64_t reduction) {
  const Tensor& classes = labels.classes;
  CheckReduction(call, reduction);
  CheckNllInputs(call, x, classes, weight);
  if (call.is_declined()) return;
  if (reduction == kNone) {
    PickLosses(call, call.Result(0, x, classes.shape, x.dtype), x, labels,
               weight);
    return RequireSuccess(
        aoti_torch_zero_(call.Result(1, x, {}, x.dtype).handle));
  }
  const Tensor losses = UnweightedLosses(call, x, labels);
  const Tensor weights = weight ? PickWeights(call, labels, weight) : Tensor{};
  const Tensor loss = Total(call, x.dtype, losses, weights);
  const Tensor total_weight = TotalWeight(call, x.dtype, labels, weights);
  FinishLoss(call, call.Result(0, x, {}, x.dtype), loss,
             reduction == kMean ? total_weight : Tensor{});
  Convert(call, call.Result(1, x, {}, x.dtype), total_weight);
}

void NllLoss(Call& call, const Tensor& x, const Tensor& target,
             const OptionalTensor& weight, int64_t reduction,
             int64_t ignore_index) {
  if (x.rank() == 2) {
    return Nll(call, x, {target, ignore_index}, weight, reduction);
  }
  if (x.rank() != 1 || target.rank() > 1 || target.shape.Product() != 1) {
    return call.Decline("the shapes do not match");
  }
  Nll(call, Reshaped(x, {1, x.shape[0]}), {Reshaped(target, {1}), ignore_index},
      weight, reduction == kNone ? int64_t{kSum} : reduction);
}

void NllLoss2d(Call& call, const Tensor& x, const Tensor& target,
               const OptionalTensor& weight, int64_t reduction,
               int64_t ignore_index) {
  Require(x.rank() == 4, "the input is not 4-d");
  Nll(call, x, {target, ignore_index}, weight, reduction);
}

// Stock's kernel does the work. But it divides by a total weight that was saved
// in the input's dtype, which 16 bits round or overflow. So for a 16-bit mean
// we divide here, and ask stock for the gradient of a sum.
template <bool kIs2d>
void NllBackward(Call& call, const Tensor& gradient, const Tensor& x,
                 const Tensor& target, const OptionalTensor& weight,
                 int64_t reduction, int64_t ignore_index,
                 const Tensor& saved_total) {
  const auto scatter = [&](const Tensor& upstream, const Tensor& factors,
                           int64_t as_reduction) {
    Aten(kIs2d ? "aten::nll_loss2d_backward" : "aten::nll_loss_backward",
         "grad_input", upstream.handle, x.handle, target.handle,
         OptionalTensor{factors}, as_reduction, ignore_index,
         saved_total.handle, call.Result(0, x, x.shape, x.dtype).handle);
  };
  if (x.dtype.bits != 16 || reduction != kMean || x.rank() < 2) {
    return scatter(gradient, weight, reduction);
  }
  CheckNllInputs(call, x, target, weight);
  if (call.is_declined()) return;
  RequireSameDevice(x, gradient);
  const Labels labels = {target, ignore_index};
  const Tensor total =
      TotalWeight(call, x.dtype, labels,
                  weight ? PickWeights(call, labels, weight) : Tensor{});
  const Tensor upstream = Reshaped(gradient, {});
  if (!weight) {
    const Tensor share = call.TorchTemporary(x, {}, x.dtype);
    Divide(call, share, upstream, total);
    return scatter(share, {}, kSum);
  }
  // Scale the weights instead: gradient / total alone might underflow 16 bits.
  const Tensor divisor = call.Temporary(x, {}, total.dtype);
  Divide(call, divisor, total, upstream);
  const Tensor shares = call.TorchTemporary(x, weight.shape, x.dtype);
  Divide(call, shares, weight, divisor);
  scatter(Constant(call, x.dtype, 1, x.device), shares, kSum);
}

constexpr auto kRows = std::to_array<Override>({
    {"mean_squared_error", {"mse_loss"}, kServer<MseLoss>},
    {"sum", {"nll_loss_forward"}, kServer<NllLoss>},
    {"sum", {"nll_loss2d_forward"}, kServer<NllLoss2d>},
    {"sum", {"nll_loss_backward"}, kServer<NllBackward<false>>},
    {"sum", {"nll_loss2d_backward"}, kServer<NllBackward<true>>},
});

}  // namespace

std::vector<Kernel> LossKernels() { return KernelsOf<kRows>(); }

}  // namespace treefold::torch_plugin
