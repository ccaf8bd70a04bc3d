#include "backend/hosts/onnxruntime/native/operators/channel_norms.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string>

#include "backend/hosts/onnxruntime/native/attributes.h"
#include "backend/hosts/onnxruntime/native/maps.h"

namespace treefold::ort {
namespace {

double Epsilon(NodeInfo node) { return AttributeOr(node, "epsilon", 1e-5f); }

// As [batch, groups, channels of a group, positions].
PerAxis InGroups(Shape shape, int64_t groups) {
  if (groups <= 0 || shape[1] % groups != 0) {
    Refuse(std::to_string(shape[1]) + " channels do not divide into " +
           std::to_string(groups) + " groups");
  }
  return {shape[0], groups, shape[1] / groups, NumElements(shape.subspan(2))};
}

// As [batch, channels, positions]. A vector is a batch of one channel.
PerAxis InChannels(Shape shape) {
  if (shape.size() == 1) return {shape[0], 1, 1};
  return {shape[0], shape[1], NumElements(shape.subspan(2))};
}

// Refuses an input whose number of elements is not that of `shape`.
Tensor InputAs(const Context& context, int index, Shape shape) {
  const Tensor input = context.Input(index);
  if (input.size() != NumElements(shape)) {
    Refuse("input " + std::to_string(index) + " has " +
           std::to_string(input.size()) + " elements, not " +
           std::to_string(NumElements(shape)));
  }
  return input.Reshaped(shape);
}

// A weight or a bias, which may also be one number for all channels.
Tensor Coefficient(const Context& context, int index, Shape shape) {
  return InputAs(context, index,
                 context.Input(index).size() == 1 ? Shape() : shape);
}

// `statistic` has the shape of one for each channel.
void UpdateRunning(Context& context, int input, int output,
                   const Tensor& statistic, double momentum) {
  const Tensor old = InputAs(context, input, statistic.shape);
  const Tensor updated = context.Output(output, context.Input(input).shape);
  if (!updated.present()) return;
  // In float64, so that the result is rounded once.
  const Tensor wide = context.Temporary(kTypeOf<double>, old.shape);
  Multiply(context, wide, old, Tensor::Number(momentum));
  Add(context, wide, wide, statistic, 1 - momentum);
  Convert(context, updated.Reshaped(old.shape), wide);
}

}  // namespace

Kernel InstanceNorm(NodeInfo node, int32_t op) {
  return [op, epsilon = Epsilon(node)](Context& context) {
    const Tensor x = context.Input(0);
    RequireRank(x.shape, 3, "an instance norm");
    const PerAxis shape = InChannels(x.shape);
    const PerAxis per_channel = {x.shape[1], 1};
    const Tensor y = context.Output(0, x.shape).Reshaped(shape);
    context.Run({.op = op, .axes = Axes::From(2, shape), .parameter = &epsilon},
                std::array{x.Reshaped(shape), InputAs(context, 1, per_channel),
                           InputAs(context, 2, per_channel)},
                {&y, 1});
  };
}

Kernel GroupNorm(NodeInfo node, int32_t op) {
  // Before opset 21, the weight and the bias have a number for each group.
  const bool per_group = node.GetOperatorSinceVersion() < 21;
  const int64_t groups = AttributeOr<int64_t>(node, "num_groups", 0);
  return [=, epsilon = Epsilon(node)](Context& context) {
    const Tensor x = context.Input(0);
    RequireRank(x.shape, 2, "a group norm");
    const PerAxis shape = InGroups(x.shape, groups);
    const PerAxis coefficients = {groups, per_group ? 1 : shape[2], 1};
    const Tensor y = context.Output(0, x.shape).Reshaped(shape);
    context.Run(
        {.op = op, .axes = Axes::From(2, shape), .parameter = &epsilon},
        std::array{x.Reshaped(shape), Coefficient(context, 1, coefficients),
                   Coefficient(context, 2, coefficients)},
        {&y, 1});
  };
}

Kernel TrainingBatchNorm(NodeInfo node, int32_t op) {
  return [op, epsilon = Epsilon(node),
          momentum = AttributeOr(node, "momentum", 0.9f)](Context& context) {
    const Tensor x = context.Input(0);
    RequireRank(x.shape, 1, "a batch norm");
    const PerAxis shape = InChannels(x.shape);
    const Axes axes = Axes::Listed(PerAxis{0, 2}, shape);
    const PerAxis per_channel = axes.ReducedShape(/*keepdims=*/true);
    const Tensor mean = context.Temporary(AccumulatorOf(x.type), per_channel);
    const Tensor inverse_deviation = context.Temporary(mean.type, per_channel);
    const Tensor variance = context.Temporary(mean.type, per_channel);
    context.Run({.op = op, .axes = axes, .parameter = &epsilon},
                std::array{x.Reshaped(shape), InputAs(context, 1, per_channel),
                           InputAs(context, 2, per_channel)},
                std::array{context.Output(0, x.shape).Reshaped(shape), mean,
                           inverse_deviation, variance});
    UpdateRunning(context, 3, 1, mean, momentum);
    UpdateRunning(context, 4, 2, variance, momentum);
  };
}

Kernel MeanVarianceNorm(NodeInfo node, int32_t op) {
  return [op, listed = AttributeOr<Integers>(node, "axes", {0, 2, 3})](
             Context& context) {
    const Tensor x = context.Input(0);
    // Stock skips the axes that the input lacks, so the default suits any rank.
    const int64_t rank = std::ssize(x.shape);
    Integers present = listed;
    std::erase_if(present,
                  [&](int64_t axis) { return axis < -rank || axis >= rank; });
    const Axes axes =
        listed.empty()
            ? Axes::All(x.shape)
            : Axes::Listed(present.empty() ? listed : present, x.shape);
    // Stock has no epsilon. The smallest positive one changes none of its
    // results, and gives a constant row the 0 that ONNX specifies.
    const double epsilon = VisitAccumulator(x.type, []<class T>(T) -> double {
      return std::numeric_limits<T>::denorm_min();
    });
    context.Run({.op = op, .axes = axes, .parameter = &epsilon}, x,
                context.Output(0, x.shape));
  };
}

Kernel BranchwiseRmsNorm(NodeInfo node, int32_t op) {
  return [op, epsilon = Epsilon(node),
          given =
              AttributeOr<int64_t>(node, "num_branches", 0)](Context& context) {
    // Its last axes are [branches, width], or their product if `given`.
    const Tensor x = context.Input(0);
    const size_t axes = given == 0 ? 2 : 1;
    RequireRank(x.shape, axes, "a branchwise norm");
    const int64_t branches = given == 0 ? x.shape.last(2)[0] : given;
    const PerAxis rows = {NumElements(x.shape.first(x.shape.size() - axes)),
                          NumElements(x.shape.last(axes))};
    const PerAxis shape = InGroups(rows, branches);
    Tensor weight = context.Input(1);
    if (weight.present()) {
      weight = InputAs(context, 1,
                       Shape(shape).last(weight.size() == shape[2] ? 2 : 3));
    }
    const Tensor y = context.Output(0, x.shape).Reshaped(shape);
    context.Run({.op = op, .axes = Axes::From(2, shape), .parameter = &epsilon},
                std::array{x.Reshaped(shape), weight}, {&y, 1});
  };
}

}  // namespace treefold::ort
