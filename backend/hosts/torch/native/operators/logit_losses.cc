// The passes of cross_entropy and logsumexp that torch has no operator for.
// python/_eager defines them, and calls them from above autograd.
//
// The loss, its gradient and the class weights are of the accumulator's type.

#include <algorithm>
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
const int32_t kSoftOp = treefold_find_op("soft_cross_entropy");
const int32_t kSoftBackwardOp = treefold_find_op("soft_cross_entropy_backward");

// A CUDA kernel cannot raise an error. So, as on stock, a label that is out of
// range must fail a device-side assertion. index_select has one.
void AssertInRange(Call& call, const Labels& labels, int64_t num_classes) {
  const Tensor& classes = labels.classes;
  Tensor indices = call.TorchTemporary(classes, classes.shape, kInt64);
  Copy(indices, classes);
  indices.shape = {classes.shape.Product()};
  indices.strides = {1};
  const Tensor ignored = Constant(
      call, kInt64, static_cast<double>(labels.ignore_index), {kDLCPU, 0});
  Aten("aten::mul_", "Tensor", indices,
       call.Keep(Aten("aten::ne", "Tensor", indices, ignored)));
  const Tensor table = call.TorchTemporary(classes, {num_classes}, kByte);
  Aten("aten::index_select", "", table, int64_t{0}, indices);
}

// What the forward and the backward pass share.
class Loss {
 public:
  Loss(Call& call, const Tensor& x, const Tensor& target, const Tensor& weight,
       int64_t ignore_index, double smoothing)
      : call_(call),
        x_(x),
        target_(target),
        labels_{target, ignore_index},
        smoothing_(smoothing),
        wide_(x.dtype.accumulator()) {
    Require(x.rank() > 0 && x.dtype.is_float(), "the input is not logits");
    const int axis = std::min(x.rank() - 1, 1);
    axes_ = Axes::Only(axis);
    num_classes_ = x.shape[axis];
    rows_ = Reduced(x.shape, axes_, /*keepdim=*/false);
    RequireSameDevice(x, target);
    RequireSameDevice(x, weight);
    Require(target.shape == (has_labels() ? rows_ : x.shape) &&
                (!weight || weight.shape == Ints{num_classes_}),
            "the shapes do not match");
    Require(!has_labels() || target.dtype == kInt64 || target.dtype == kByte,
            "the target is not int64");
    if (!weight) return;
    Require(weight.dtype == wide_, "the weight is not of the loss's type");
    Ints along_classes = {num_classes_};
    for (int i = axis + 1; i < x.rank(); ++i) along_classes.push_back(1);
    class_weights_ = Reshaped(weight, along_classes);
    if (has_labels()) label_weights_ = PickWeights(call, labels_, weight);
  }

  const Ints& rows() const { return rows_; }
  DType dtype() const { return wide_; }
  bool has_classes() const { return num_classes_ > 0; }

  // Writes the loss of each row.
  void Forward(const Tensor& losses) {
    if (is_soft()) {
      RunSoft(kSoftOp, {}, losses);
    } else {
      Run(call_, Over(call_.op(), {&x_, &target_}), {&losses});
      if (label_weights_) Multiply(call_, losses, losses, label_weights_);
    }
    if (has_labels() && !x_.on_cpu()) {
      AssertInRange(call_, labels_, num_classes_);
    }
  }

  // `gradient` broadcasts to the rows.
  void Backward(const Tensor& gradient, const Tensor& out) {
    if (is_soft()) return RunSoft(kSoftBackwardOp, gradient, out);
    const Tensor weighted = ByLabelWeight(gradient);
    Run(call_, Over(call_.op(), {&x_, &target_, &weighted}), {&out});
  }

  // What a mean divides by.
  Tensor TotalWeight() {
    if (!has_labels()) return Scalar(static_cast<double>(rows_.Product()));
    return label_weights_ ? Total(label_weights_) : CountLabels(call_, labels_);
  }

  Tensor Total(const Tensor& per_row) {
    Tensor total = call_.Temporary(x_, {}, wide_);
    Run(call_, {kSumOp, {&per_row}, per_row.all_axes()}, {&total});
    return total;
  }

 private:
  using Inputs = decltype(Reduction::inputs);

  bool has_labels() const { return !target_.dtype.is_float(); }
  bool is_soft() const { return !has_labels() || smoothing_ > 0; }

  Tensor Scalar(double value) {
    return Constant(call_, wide_, value, x_.device);
  }

  Tensor ByLabelWeight(const Tensor& factor) {
    if (!label_weights_) return factor;
    Tensor product = call_.Temporary(x_, rows_, wide_);
    Multiply(call_, product, label_weights_, factor);
    return product;
  }

  Reduction Over(int32_t op, const Inputs& inputs) const {
    return {.op = op,
            .inputs = inputs,
            .axes = axes_,
            .parameter = static_cast<double>(labels_.ignore_index)};
  }

  void RunSoft(int32_t op, const Tensor& gradient, const Tensor& out) {
    if (!has_labels()) {
      return Run(call_,
                 Over(op, {&x_, &target_, &class_weights_, nullptr, nullptr,
                           &gradient}),
                 {&out});
    }
    const Tensor share = Scalar(smoothing_ / static_cast<double>(num_classes_));
    const Tensor mass = ByLabelWeight(Scalar(1 - smoothing_));
    Run(call_,
        Over(op, {&x_, &share, &class_weights_, &target_, &mass, &gradient}),
        {&out});
  }

  Call& call_;
  const Tensor& x_;
  const Tensor& target_;
  Labels labels_;
  double smoothing_;
  DType wide_;
  Axes axes_;
  int64_t num_classes_ = 0;
  Ints rows_;
  Tensor class_weights_;  // Broadcasts to the logits. Either may be absent.
  Tensor label_weights_;  // One for each row.
};

void CrossEntropy(Call& call, const Tensor& x, const Tensor& target,
                  const OptionalTensor& weight, int64_t reduction,
                  int64_t ignore_index, double smoothing) {
  Loss loss(call, x, target, weight, ignore_index, smoothing);
  if (!loss.has_classes()) return call.PassToStock();
  if (reduction == kNone) {
    return loss.Forward(call.Result(0, x, loss.rows(), loss.dtype()));
  }
  const Tensor losses = call.Temporary(x, loss.rows(), loss.dtype());
  loss.Forward(losses);
  FinishLoss(call, call.Result(0, x, {}, loss.dtype()), loss.Total(losses),
             reduction == kMean ? loss.TotalWeight() : Tensor{});
}

void CrossEntropyBackward(Call& call, const Tensor& gradient, const Tensor& x,
                          const Tensor& target, const OptionalTensor& weight,
                          int64_t reduction, int64_t ignore_index,
                          double smoothing) {
  Loss loss(call, x, target, weight, ignore_index, smoothing);
  if (!loss.has_classes()) return call.PassToStock();
  RequireSameDevice(x, gradient);
  Require(gradient.dtype == loss.dtype() &&
              gradient.shape == (reduction == kNone ? loss.rows() : Ints{}),
          "the gradient is not like the loss");
  Tensor share = gradient;
  if (reduction == kMean) {
    share = call.Temporary(x, {}, loss.dtype());
    Divide(call, share, gradient, loss.TotalWeight());
  }
  loss.Backward(share, call.Result(0, x, x.shape, x.dtype));
}

// `gradient` keeps the reduced axes.
void LogSumExpBackward(Call& call, const Tensor& gradient, const Tensor& x,
                       const Ints& dims) {
  const Axes axes = AxesOf(dims, x.rank());
  const Tensor out = call.Result(0, x, x.shape, x.dtype,
                                 PromotedStrides(std::array{&x}, x.shape));
  Run(call, {call.op(), {&x, &gradient}, axes, /*keepdim=*/true}, {&out});
}

constexpr auto kRows = std::to_array<Override>({
    {"cross_entropy", {"cross_entropy_forward"}, kServer<CrossEntropy>},
    {"cross_entropy_backward",
     {"cross_entropy_backward"},
     kServer<CrossEntropyBackward>},
    {"logsumexp_backward", {"logsumexp_backward"}, kServer<LogSumExpBackward>},
});

}  // namespace

std::vector<Kernel> LogitLossKernels() { return KernelsOf<kRows>(); }

}  // namespace treefold::torch_plugin
