// Batch norm under its many names, which instance norm reaches too.
// `native_batch_norm.out` stays torch's, as the quick way to its kernel for
// evaluation.

#include <array>
#include <cstdint>
#include <optional>

#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/calls/maps.h"
#include "backend/hosts/torch/native/operators/normalization.h"
#include "backend/hosts/torch/native/overrides.h"

namespace treefold::torch_plugin {
namespace {

const int32_t kBatchNorm = treefold_find_op("batch_norm");
const int32_t kNormalize = treefold_find_op("normalize");
const int32_t kNormScale = treefold_find_op("norm_scale");

struct Parameters {
  const Tensor& weight;
  const Tensor& bias;
  const Tensor& running_mean;
  const Tensor& running_var;
};

// The format of stock's output. Its CPU kernel ignores the strides of axes of
// size 1, and so finds tensors channels-last that `suggested_format` does not.
Format FormatOf(const Tensor& x) {
  using enum Format;
  if (!x.on_cpu()) return x.suggested_format();
  if (x.is_contiguous() || (x.rank() != 4 && x.rank() != 5)) return kContiguous;
  return x.is_contiguous(kChannelsLast) ? kChannelsLast : x.suggested_format();
}

Normalization OverChannels(Call& call, const Tensor& x,
                           const Parameters& given) {
  Require(x.rank() >= 2, "the input has no channels");
  call.DeclineUnless(!x.empty(), "the input is empty");
  const auto& [weight, bias, mean, variance] = given;
  call.DeclineUnless(!mean == !variance, "only one running statistic is given");
  // On CUDA the running statistics may have another dtype than the rest.
  ParameterDType(call, x, {&mean, &variance});
  const Axes axes = x.all_axes() - Axes::Only(1);
  Normalization norm = {
      .op = kBatchNorm,
      .shape = x.shape,
      .row_axes = axes,
      .shared_axes = axes,
      .parameter_shape = {x.shape[1]},
      .parameter_dtype =
          x.on_cpu()
              ? ParameterDType(call, x, {&weight, &bias, &mean, &variance})
              : ParameterDType(call, x, {&weight, &bias}),
      .format = FormatOf(x)};
  for (const Tensor* parameter : {&weight, &bias, &mean, &variance}) {
    norm.CheckShape(call, *parameter);
  }
  return norm;
}

struct Results {
  Tensor y;
  Tensor mean;
  Tensor inverse_deviation;
};

DType StatisticsDType(const Tensor& x, const Normalization& norm) {
  return x.on_cpu() ? norm.parameter_dtype : x.dtype.accumulator();
}

// The fourth result, where there is one, is cuDNN's memory for its backward.
Results MakeResults(Call& call, const Tensor& x, const Normalization& norm,
                    const Ints& statistics_shape) {
  const DType dtype = StatisticsDType(x, norm);
  if (call.num_results() == 4) call.Result(3, x, {0}, kByte);
  constexpr std::nullopt_t kSame = std::nullopt;
  return {x.on_cpu() ? call.Result(0, x, x.shape, x.dtype, norm.format)
                     : call.SetResult(0, Aten("aten::empty_like", "", x, kSame,
                                              kSame, kSame, kSame, kSame)),
          call.Result(1, x, statistics_shape, dtype),
          call.Result(2, x, statistics_shape, dtype)};
}

// running = (1 - momentum) * running + momentum * factor * x. In float64, so
// that the result is rounded once.
void MoveTowards(Call& call, const Tensor& running, const Tensor& x,
                 double momentum, double factor) {
  const double kept = 1 - momentum;
  const Tensor wide = call.Temporary(x, x.shape, kFloat64);
  Multiply(call, wide, running, Tensor::Number(kept));
  Add(call, wide, wide, x, momentum * factor);
  Convert(call, running, wide);
}

void Train(Call& call, const Tensor& x, const Parameters& given,
           double momentum, double eps) {
  // Stock then gives a constant channel its bias, where the kernels give NaN.
  if (eps == 0) return call.Decline("eps is 0");
  const Normalization norm = OverChannels(call, x, given);
  const auto [y, saved_mean, inverse_deviation] =
      MakeResults(call, x, norm, norm.parameter_shape);
  if (!given.running_var) {
    return norm.Forward(call, x, given.weight, given.bias, eps, y,
                        {saved_mean, inverse_deviation});
  }
  // Update the running statistics from the batch's before those are rounded.
  const DType wide = x.dtype.accumulator();
  const bool is_rounded = saved_mean.dtype != wide;
  const Tensor mean =
      is_rounded ? call.Temporary(x, saved_mean.shape, wide) : saved_mean;
  const Tensor variance = call.Temporary(x, mean.shape, wide);
  norm.Forward(call, x, given.weight, given.bias, eps, y,
               {mean, inverse_deviation}, variance);
  if (call.is_declined()) return;
  if (is_rounded) Convert(call, saved_mean, mean);
  const auto count = static_cast<double>(RowLength(x.shape, norm.row_axes));
  MoveTowards(call, Tensor::ToWrite(given.running_mean.handle), mean, momentum,
              1);
  MoveTowards(call, Tensor::ToWrite(given.running_var.handle), variance,
              momentum, count / (count - 1));
}

// weight / sqrt(variance + eps), where an absent weight is 1. In float64, so
// that it is rounded once, as it is read.
Tensor ScaleOf(Call& call, const Tensor& variance, const Tensor& weight,
               double eps) {
  const Tensor one = Tensor::Number(kOne);
  Tensor scale = call.Temporary(variance, variance.shape, kFloat64);
  RunMap(call, {kNormScale, {&variance, weight ? &weight : &one}, {eps}},
         {&scale});
  return scale;
}

// Whether batch norm in evaluation is treefold's, and not stock's.
bool ServesEvaluation(const Tensor& x) {
  return CurrentMode() == Mode::kWholeModel && x.dtype.is_narrow_float();
}

// `saves` says whether the statistics are results too, or those are empty.
void Evaluate(Call& call, const Tensor& x, const Parameters& given, double eps,
              bool saves) {
  if (x.empty() || !given.running_mean) return call.PassToStock();
  const Normalization norm = OverChannels(call, x, given);
  if (call.is_declined()) return;
  const auto [y, saved_mean, inverse_deviation] =
      MakeResults(call, x, norm, saves ? norm.parameter_shape : Ints{0});
  if (!ServesEvaluation(x)) {
    Aten<3>("aten::native_batch_norm", "out", x.handle,
            OptionalTensor{given.weight}, OptionalTensor{given.bias},
            OptionalTensor{given.running_mean},
            OptionalTensor{given.running_var},
            /*training=*/false, /*momentum=*/0.0, eps, y.handle,
            saved_mean.handle, inverse_deviation.handle);
    return;
  }
  const Tensor mean = norm.ForParameters(given.running_mean);
  const Tensor scale =
      norm.ForParameters(ScaleOf(call, given.running_var, given.weight, eps));
  const Tensor bias =
      given.bias ? norm.ForParameters(given.bias) : Tensor::Number(kZero);
  RunMap(call, {kNormalize, {&x, &mean, &scale, &bias}}, {&y});
  if (!saves) return;
  Convert(call, saved_mean, given.running_mean);
  Convert(call, inverse_deviation, ScaleOf(call, given.running_var, {}, eps));
}

// ---- The signatures, which differ in what may be None.

template <class Running>
void BatchNorm(Call& call, const Tensor& x, const OptionalTensor& weight,
               const OptionalTensor& bias, const Running& running_mean,
               const Running& running_var, bool training, double momentum,
               double eps) {
  const Parameters given = {weight, bias, running_mean, running_var};
  if (training) return Train(call, x, given, momentum, eps);
  Evaluate(call, x, given, eps, /*saves=*/!x.on_cpu());
}

void WithoutStatistics(Call& call, const Tensor& x,
                       const OptionalTensor& weight, const OptionalTensor& bias,
                       bool training, double momentum, double eps) {
  BatchNorm<Tensor>(call, x, weight, bias, {}, {}, training, momentum, eps);
}

void WithUpdate(Call& call, const Tensor& x, const OptionalTensor& weight,
                const OptionalTensor& bias, const Tensor& running_mean,
                const Tensor& running_var, double momentum, double eps) {
  Train(call, x, {weight, bias, running_mean, running_var}, momentum, eps);
}

void Cudnn(Call& call, const Tensor& x, const Tensor& weight,
           const OptionalTensor& bias, const OptionalTensor& running_mean,
           const OptionalTensor& running_var, bool training, double momentum,
           double eps) {
  const Parameters given = {weight, bias, running_mean, running_var};
  if (training) return Train(call, x, given, momentum, eps);
  if (!ServesEvaluation(x)) return call.PassToStock();
  Evaluate(call, x, given, eps, /*saves=*/false);
}

// In evaluation the statistics are constants, so the input's gradient is only
// scaled.
void EvaluateBackward(Call& call, const Normalization& norm,
                      const Tensor& gradient, const Tensor& x,
                      const Parameters& given, double eps, OutputMask wanted) {
  RequireSameDevice(x, gradient);
  if (!given.running_var || gradient.dtype != x.dtype) {
    return call.Decline("a running statistic is missing, or the dtypes differ");
  }
  const Tensor inverse_deviation =
      call.Temporary(x, norm.parameter_shape, x.dtype.accumulator());
  Convert(call, inverse_deviation, ScaleOf(call, given.running_var, {}, eps));
  norm.Backward(call, gradient, x, given.weight,
                {given.running_mean, inverse_deviation}, eps,
                {.weight = wanted.weight, .bias = wanted.bias});
  if (call.is_declined() || !wanted.input) return;
  Multiply(
      call, call.Result(0, x, x.shape, x.dtype, norm.format), gradient,
      norm.ForParameters(ScaleOf(call, given.running_var, given.weight, eps)));
}

void Backward(Call& call, const Tensor& gradient, const Tensor& x,
              const OptionalTensor& weight, const OptionalTensor& running_mean,
              const OptionalTensor& running_var, const OptionalTensor& mean,
              const OptionalTensor& inverse_deviation, bool training,
              double eps, OutputMask wanted) {
  const Parameters given = {weight, {}, running_mean, running_var};
  const Normalization norm = OverChannels(call, x, given);
  if (call.is_declined()) return;
  if (!training) {
    return EvaluateBackward(call, norm, gradient, x, given, eps, wanted);
  }
  Require(mean && inverse_deviation, "a saved statistic is missing");
  norm.Backward(call, gradient, x, weight, {mean, inverse_deviation}, eps,
                wanted);
}

void BackwardWithReserve(
    Call& call, const Tensor& gradient, const Tensor& x, const Tensor& weight,
    const OptionalTensor& running_mean, const OptionalTensor& running_var,
    const OptionalTensor& mean, const OptionalTensor& inverse_deviation,
    bool training, double eps, OutputMask wanted, const Tensor& /*reserve*/) {
  Backward(call, gradient, x, {weight}, running_mean, running_var, mean,
           inverse_deviation, training, eps, wanted);
}

void CudnnBackward(Call& call, const Tensor& x, const Tensor& gradient,
                   const Tensor& weight, const OptionalTensor& running_mean,
                   const OptionalTensor& running_var,
                   const OptionalTensor& mean,
                   const OptionalTensor& inverse_deviation, double eps,
                   const Tensor& /*reserve*/) {
  Backward(call, gradient, x, {weight}, running_mean, running_var, mean,
           inverse_deviation, /*training=*/true, eps, {true, true, true});
}

constexpr auto kRows = std::to_array<Override>({
    {"batch_norm", {"native_batch_norm"}, kServer<BatchNorm<OptionalTensor>>},
    {"batch_norm", {"_native_batch_norm_legit"}, kServer<BatchNorm<Tensor>>},
    {"batch_norm",
     {"_native_batch_norm_legit.no_stats"},
     kServer<WithoutStatistics>},
    {"batch_norm", {"_batch_norm_with_update"}, kServer<WithUpdate>},
    {"batch_norm", {"cudnn_batch_norm"}, kServer<Cudnn>},
    {"norm_backward", {"native_batch_norm_backward"}, kServer<Backward>},
    {"norm_backward", {"batch_norm_backward"}, kServer<BackwardWithReserve>},
    {"norm_backward", {"cudnn_batch_norm_backward"}, kServer<CudnnBackward>},
});

}  // namespace

std::vector<Kernel> BatchNormKernels() { return KernelsOf<kRows>(); }

}  // namespace treefold::torch_plugin
