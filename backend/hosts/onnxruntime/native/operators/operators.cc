#include "backend/hosts/onnxruntime/native/operators/operators.h"

#include <algorithm>
#include <string>

#include "backend/hosts/onnxruntime/native/attributes.h"
#include "backend/hosts/onnxruntime/native/operators/channel_norms.h"
#include "backend/hosts/onnxruntime/native/operators/losses.h"
#include "backend/hosts/onnxruntime/native/operators/lp_normalization.h"
#include "backend/hosts/onnxruntime/native/operators/norm.h"
#include "backend/hosts/onnxruntime/native/operators/reducers.h"

namespace treefold::ort {
namespace {

bool Flag(NodeInfo node, const char* name, bool if_absent) {
  return AttributeOr<int64_t>(node, name, if_absent) != 0;
}

template <Reducer kReducer>
void ReduceOver(Context& context, const Call& call, const Tensor& x) {
  kReducer(context, call, x,
           context.Output(0, call.axes.ReducedShape(call.keepdims)));
}

template <Reducer kReducer>
Kernel Reduce(NodeInfo node, int32_t op) {
  return [op, attribute = AttributeOr<Integers>(node, "axes", {}),
          keepdims = Flag(node, "keepdims", true),
          none_means_all =
              !Flag(node, "noop_with_empty_axes", false)](Context& context) {
    const Tensor x = context.Input(0);
    std::span<const int64_t> listed = attribute;
    if (const Tensor input = context.Input(1); input.present()) {
      if (input.shape.size() > 1) Refuse("axes must have rank 1");
      listed = input.elements<const int64_t>();
    }
    const Axes axes = listed.empty() && none_means_all
                          ? Axes::All(x.shape)
                          : Axes::Listed(listed, x.shape);
    ReduceOver<kReducer>(context, {op, axes, keepdims}, x);
  };
}

template <Reducer kReducer>
Kernel GlobalPool(NodeInfo, int32_t op) {
  return [op](Context& context) {
    const Tensor x = context.Input(0);
    RequireRank(x.shape, 3, "a pool");
    ReduceOver<kReducer>(context, {op, Axes::From(2, x.shape)}, x);
  };
}

Kernel GlobalLpPool(NodeInfo node, int32_t op) {
  return AttributeOr<int64_t>(node, "p", 2) == 1 ? GlobalPool<L1>(node, op)
                                                 : GlobalPool<Plain>(node, op);
}

Kernel ArgExtreme(NodeInfo node, int32_t op) {
  return [op, axis = AttributeOr<int64_t>(node, "axis", 0),
          keepdims = Flag(node, "keepdims", true),
          last = Flag(node, "select_last_index", false)](Context& context) {
    Tensor x = context.Input(0);
    const Call call = {op, Axes::Listed({&axis, 1}, x.shape), keepdims};
    const Tensor indices = context.Output(0, call.axes.ReducedShape(keepdims));
    if (indices.size() == 0) return;  // Even if the axis is empty too.
    if (!last || x.size() <= 1) return context.Run(call, x, indices);

    // The last extreme of a row is the first of the row reversed.
    const int64_t last_index = call.axes.RowLength() - 1;
    PerAxis strides = DenseStrides(x.shape);
    int64_t& stride = strides[Resolve(axis, x.shape)];
    x.data = static_cast<char*>(x.data) +
             last_index * stride * (ToDLPack(x.type).bits / 8);
    stride = -stride;
    x.strides = strides.begin();
    context.Run(call, x, indices);
    for (int64_t& index : indices.elements<int64_t>()) {
      index = last_index - index;
    }
  };
}

Kernel Softmax(NodeInfo node, int32_t op) {
  // Before opset 13, a row is everything from the axis on.
  const bool flattens = node.GetOperatorSinceVersion() < 13;
  const int64_t axis = AttributeOr<int64_t>(node, "axis", flattens ? 1 : -1);
  return [=](Context& context) {
    const Tensor x = context.Input(0);
    const Tensor y = context.Output(0, x.shape);
    // Stock does not look at the axis of an empty input.
    if (x.size() == 0) return context.Run({op, Axes::All(x.shape)}, x, y);
    const Axes axes = flattens ? Axes::From(axis, x.shape)
                               : Axes::Listed({&axis, 1}, x.shape);
    context.Run({op, axes}, x, y);
  };
}

int OutputOrNone(NodeInfo node, size_t index) {
  return index < node.GetOutputCount() && !node.GetOutputName(index).empty()
             ? static_cast<int>(index)
             : -1;
}

Kernel LayerNorm(NodeInfo node, int32_t) {
  return NormKernel(NormFromAttributes(node, /*centered=*/true),
                    {.weight = 1,
                     .bias = 2,
                     .mean = OutputOrNone(node, 1),
                     .inverse_deviation = OutputOrNone(node, 2)});
}

Kernel RmsNorm(NodeInfo node, int32_t) {
  return NormKernel(NormFromAttributes(node, /*centered=*/false),
                    {.weight = 1, .inverse_deviation = OutputOrNone(node, 1)});
}

template <bool kCentered>
Kernel SkipNorm(NodeInfo node, int32_t) {
  return NormKernel(SkipNormFromAttributes(node, kCentered),
                    {.terms = {0, 1, kCentered ? 4 : 3},
                     .weight = 2,
                     .bias = kCentered ? 3 : -1,
                     .mean = OutputOrNone(node, 1),
                     .inverse_deviation = OutputOrNone(node, 2),
                     .sum = OutputOrNone(node, 3)});
}

std::string WhyNotOrder(Ort::ConstNode node) {
  const int64_t order = AttributeOr<int64_t>(node, "p", 2);
  return order == 1 || order == 2 ? "" : "the order is neither 1 nor 2";
}

std::string WhyNotNormalizer(Ort::ConstNode node) {
  const auto norm = AttributeOr<std::string>(node, "norm", "MAX");
  return norm == "L1" || norm == "L2" ? "" : "the norm is neither L1 nor L2";
}

// Updates the running statistics in place, as stock does, so that they last
// from run to run.
constexpr Operator::Update kRunningStatistics[] = {{3, 1}, {4, 2}};

constexpr Operator kOperators[] = {
    {"ReduceSum", "sum", Reduce<Total>},
    {"ReduceProd", "prod", Reduce<Total>},
    {"ReduceMean", "mean", Reduce<Mean>},
    {"ReduceMax", "max", Reduce<Max>},
    {"ReduceMin", "min", Reduce<Min>},
    {"ReduceL1", "vector_norm", Reduce<L1>},
    {"ReduceL2", "vector_norm", Reduce<InFloats>},
    {"ReduceSumSquare", "sum_of_squares", Reduce<SumSquare>},
    {"ReduceLogSum", "sum", Reduce<LogSum>},
    {"ReduceLogSumExp", "logsumexp", Reduce<InFloats>},
    {"ArgMax", "argmax", ArgExtreme},
    {"ArgMin", "argmin", ArgExtreme},
    {"Softmax", "softmax", Softmax},
    {"LogSoftmax", "log_softmax", Softmax},
    {"GlobalAveragePool", "mean", GlobalPool<Mean>, 1},
    {"GlobalMaxPool", "max", GlobalPool<Max>, 1},
    {"GlobalLpPool", "vector_norm", GlobalLpPool, 2, "", WhyNotOrder},
    {"LpNormalization", "vector_norm", LpNormalization, 1, "", WhyNotOrder},
    {"Normalizer", "vector_norm", Normalizer, 1, kMachineLearning,
     WhyNotNormalizer},
    {"InstanceNormalization", "group_norm", InstanceNorm, 6},
    {"GroupNormalization", "group_norm", GroupNorm},
    {"BatchNormalization", "batch_norm", TrainingBatchNorm, 14, "", nullptr,
     kRunningStatistics},
    {"MeanVarianceNormalization", "layer_norm", MeanVarianceNorm, 9},
    {"SoftmaxCrossEntropyLoss", "cross_entropy", SoftmaxCrossEntropyLoss},
    {"NegativeLogLikelihoodLoss", "sum", NegativeLogLikelihoodLoss},
    {"LayerNormalization", "layer_norm", LayerNorm, 1},
    {"RMSNormalization", "rms_norm", RmsNorm},
    // What the host's optimisers leave in the models that they save.
    {"SimplifiedLayerNormalization", "rms_norm", RmsNorm, 1},
    {"SkipLayerNormalization", "layer_norm", SkipNorm<true>, 1, kMicrosoft},
    {"SkipSimplifiedLayerNormalization", "rms_norm", SkipNorm<false>, 1,
     kMicrosoft},
    {"BranchwiseRMSNorm", "rms_norm", BranchwiseRmsNorm, 1, kMicrosoft},
};

}  // namespace

std::span<const Operator> Operators() { return kOperators; }

const Operator* FindOperator(Ort::ConstNode node) {
  if (node.GetOperatorType() == "BatchNormalization" &&
      AttributeOr<int64_t>(node, "training_mode", 0) == 0) {
    return nullptr;
  }
  const auto found =
      std::ranges::find(kOperators, node.GetOperatorType(), &Operator::type);
  return found != std::end(kOperators) && node.GetDomain() == found->domain
             ? found
             : nullptr;
}

}  // namespace treefold::ort
