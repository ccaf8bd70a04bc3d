// The losses that reduce inside their own kernels. Their `out` overloads stay
// torch's, as the quick way to its kernels for `reduction="none"`.

#include <array>
#include <cstdint>

#include "backend/hosts/torch/arithmetic.h"
#include "backend/hosts/torch/aten.h"
#include "backend/hosts/torch/labels.h"
#include "backend/hosts/torch/overrides.h"
#include "backend/hosts/torch/run.h"

namespace treefold::torch_plugin {
namespace {

enum LossReduction : uint8_t { kNone, kMean, kSum };

const int32_t kSumOp = treefold_find_op("sum");
const int32_t kVecDotOp = treefold_find_op("vecdot");
const int32_t kSumSquaredErrorOp = treefold_find_op("sum_squared_error");

void RequireKnown(int64_t reduction) {
  Require(kNone <= reduction && reduction <= kSum, "the reduction is unknown");
}

// torch's type promotion, where at least one is of floats.
DType Promoted(const Tensor& a, const Tensor& b) {
  if (a.dtype == b.dtype || b.dtype.is_integral()) return a.dtype;
  if (a.dtype.is_integral()) return b.dtype;
  Require(a.dtype.is_float() && b.dtype.is_float(), "the input is not floats");
  if ((a.rank() == 0) != (b.rank() == 0)) return (a.rank() == 0 ? b : a).dtype;
  return a.dtype == kFloat64 || b.dtype == kFloat64 ? kFloat64 : kFloat32;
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
  RequireKnown(reduction);
  if (reduction == kNone) return SquaredErrors(call, x, target);
  const Tensor whole = Expanded(x, Broadcast(x.shape, target.shape));
  const DType dtype = Promoted(x, target);
  RunIntoResults(call,
                 {.op = reduction == kMean ? call.op() : kSumSquaredErrorOp,
                  .inputs = {&whole, &target},
                  .axes = whole.all_axes(),
                  .dtype = dtype},
                 {}, {dtype});
}

// Left in the accumulator's type, where a float16 mean cannot overflow.
Tensor Total(Call& call, DType dtype, const Tensor& x, const Tensor& factors) {
  Tensor total = call.Temporary(x, {}, dtype.accumulator());
  Run({.op = factors ? kVecDotOp : kSumOp,
       .inputs = {&x, &factors},
       .axes = x.all_axes(),
       .dtype = total.dtype},
      {&total});
  return total;
}

// For a 2-d or 4-d `x`.
void Nll(Call& call, const Tensor& x, const Labels& labels,
         const Tensor& weight, int64_t reduction) {
  const Tensor& classes = labels.classes;
  RequireKnown(reduction);
  RequireSameDevice(x, classes);
  RequireSameDevice(x, weight);
  Require(x.dtype.is_float() && (!weight || weight.dtype == x.dtype),
          "the input and the weight are not floats of one dtype");
  Require(classes.dtype == kInt64 || (classes.dtype == kByte && x.rank() == 2),
          "the target is not int64");
  Require(classes.shape == Reduced(x.shape, Axes::Only(1), /*keepdim=*/false) &&
              (!weight || weight.shape == Ints{x.shape[1]}),
          "the shapes do not match");

  if (reduction == kNone) {
    PickLosses(call, call.Result(0, x, classes.shape, x.dtype), x, labels,
               weight);
    return SetToZero(call.Result(1, x, {}, x.dtype));
  }
  const Tensor losses = call.Temporary(x, classes.shape, x.dtype);
  PickLosses(call, losses, x, labels, {});
  const Tensor weights = weight ? PickWeights(call, labels, weight) : Tensor{};
  const Tensor loss = Total(call, x.dtype, losses, weights);
  const Tensor total_weight = weight ? Total(call, x.dtype, weights, {})
                                     : CountLabels(call, labels, loss.dtype);
  Divide(call.Result(0, x, {}, x.dtype), loss,
         reduction == kMean ? total_weight : Tensor{});
  Divide(call.Result(1, x, {}, x.dtype), total_weight, {});
}

void NllLoss(Call& call, const Tensor& x, const Tensor& target,
             const OptionalTensor& weight, int64_t reduction,
             int64_t ignore_index) {
  if (x.rank() == 2) {
    return Nll(call, x, {target, ignore_index}, weight, reduction);
  }
  Require(x.rank() == 1 && target.rank() <= 1, "the shapes do not match");
  Nll(call, Reshaped(x, {1, x.shape[0]}), {Reshaped(target, {1}), ignore_index},
      weight, reduction == kNone ? int64_t{kSum} : reduction);
}

void NllLoss2d(Call& call, const Tensor& x, const Tensor& target,
               const OptionalTensor& weight, int64_t reduction,
               int64_t ignore_index) {
  Require(x.rank() == 4, "the input is not 4-d");
  Nll(call, x, {target, ignore_index}, weight, reduction);
}

constexpr auto kRows = std::to_array<Override>({
    {"mean_squared_error", {"mse_loss"}, kServer<MseLoss>},
    {"sum", {"nll_loss_forward"}, kServer<NllLoss>},
    {"sum", {"nll_loss2d_forward"}, kServer<NllLoss2d>},
});

}  // namespace

std::vector<Kernel> LossKernels() { return KernelsOf<kRows>(); }

}  // namespace treefold::torch_plugin
