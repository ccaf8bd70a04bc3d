#include "backend/hosts/onnxruntime/native/operators/losses.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>

#include "backend/api/treefold.h"
#include "backend/hosts/onnxruntime/native/attributes.h"
#include "backend/hosts/onnxruntime/native/maps.h"
#include "backend/hosts/onnxruntime/native/operators/labels.h"

namespace treefold::ort {
namespace {

// Fills `losses`, one for each label, in the accumulator's type.
using RowLosses = void(Context& context, const Tensor& scores,
                       const Labels& labels, const Tensor& losses);

void CrossEntropies(Context& context, const Tensor& scores,
                    const Labels& labels, const Tensor& losses) {
  static constexpr double kIgnoreIndex = Labels::kIgnored;
  static constexpr std::array<int64_t, 1> kClassAxis = {1};
  const Tensor rows = labels.RowsOf(scores);
  context.Run({.op = treefold_find_op("cross_entropy"),
               .axes = Axes::Listed(kClassAxis, rows.shape),
               .keepdims = false,
               .parameter = &kIgnoreIndex},
              std::array{rows, labels.classes()}, {&losses, 1});
  if (const Tensor logs = context.Output(1, scores.shape); logs.present()) {
    context.Run(
        {treefold_find_op("log_softmax"), Axes::Listed(kClassAxis, logs.shape)},
        scores, logs);
  }
}

void NegatedScores(Context&, const Tensor& scores, const Labels& labels,
                   const Tensor& losses) {
  labels.PickNegated(scores, losses);
}

// The sum of `x`, times `factors` if present. A mean may be in range where its
// total is not, so one that overflows float32 is taken again in float64.
double Total(Context& context, const Tensor& x, const Tensor& factors = {}) {
  const std::array operands = {x, factors};
  const auto total_in = [&](Type type) {
    const Tensor total = context.Temporary(type, {});
    context.Run({.op = treefold_find_op(factors.present() ? "vecdot" : "sum"),
                 .axes = Axes::All(x.shape),
                 .keepdims = false,
                 .read_as = type},
                std::span(operands).first(factors.present() ? 2 : 1),
                {&total, 1});
    return total.Get(0);
  };
  const double total = total_in(x.type);
  return std::isfinite(total) ? total : total_in(kTypeOf<double>);
}

Kernel Loss(NodeInfo node, RowLosses* row_losses) {
  return [row_losses,
          reduction = AttributeOr<std::string>(node, "reduction", "mean"),
          ignore_index =
              Attribute<int64_t>(node, "ignore_index")](Context& context) {
    const Tensor scores = context.Input(0);
    const Labels labels(context, context.Input(1), scores.shape, ignore_index);
    const Type type = AccumulatorOf(scores.type);
    const Shape shape = labels.classes().shape;
    Tensor weights;
    if (const Tensor of_classes = context.Input(2); of_classes.present()) {
      weights = context.Temporary(type, shape);
      labels.PickWeights(of_classes, weights);
    }

    if (reduction == "none") {
      const Tensor result = context.Output(0, shape);
      const Tensor losses = context.StandIn(result, type);
      row_losses(context, scores, labels, losses);
      if (weights.present()) return Multiply(context, result, losses, weights);
      return Convert(context, result, losses);
    }
    const Tensor losses = context.Temporary(type, shape);
    row_losses(context, scores, labels, losses);
    double loss = Total(context, losses, weights);
    if (reduction == "mean") {
      if (weights.present()) {
        loss /= Total(context, weights);
      } else if (ignore_index || labels.count() > 0) {
        // Otherwise it is stock's ReduceMean of nothing, which is 0.
        loss /= labels.count();
      }
    }
    context.Output(0, {}).Set(0, loss);
  };
}

}  // namespace

Kernel SoftmaxCrossEntropyLoss(NodeInfo node, int32_t) {
  return Loss(node, CrossEntropies);
}

Kernel NegativeLogLikelihoodLoss(NodeInfo node, int32_t) {
  return Loss(node, NegatedScores);
}

}  // namespace treefold::ort
