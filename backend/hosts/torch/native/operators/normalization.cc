#include "backend/hosts/torch/native/operators/normalization.h"

#include <array>
#include <optional>
#include <utility>

#include "backend/hosts/torch/native/calls/maps.h"
#include "backend/hosts/torch/native/calls/run.h"

namespace treefold::torch_plugin {
namespace {

const int32_t kNormBackward = treefold_find_op("norm_backward");
const int32_t kNormWeightBackward = treefold_find_op("norm_weight_backward");
const int32_t kSum = treefold_find_op("sum");

// Replaces a mean and an inverse deviation that were saved in 16 bits with
// those of a second forward pass, whose output goes to `scratch`. Saving them
// wider would break whatever expects stock's dtypes: tracing, checkpoints,
// forward mode, and stock's own backward pass after a switch.
//
// Where the new number does not round to the saved one, the saved one stays:
// `eps` was a wrong guess, or the caller has statistics of its own.
void Unround(Call& call, const Normalization& norm, const Tensor& x, double eps,
             const Tensor& scratch, Tensor& mean, Tensor& inverse_deviation) {
  const Tensor wide_mean = call.Temporary(x, mean.shape, kFloat32);
  const Tensor wide_inverse = call.Temporary(x, mean.shape, kFloat32);
  norm.Forward(call, x, {}, {}, eps, scratch, {wide_mean, wide_inverse});
  const auto replace = [&](Tensor& saved, const Tensor& wide) {
    const Tensor rounded = call.Temporary(x, wide.shape, saved.dtype);
    Convert(call, rounded, wide);
    WhereEqual(call, wide, rounded, saved, wide, saved);
    saved = wide;
  };
  replace(mean, wide_mean);
  replace(inverse_deviation, wide_inverse);
}

// Group norm's sums, over each sample's channel first and then over the batch.
// A sample's statistics are then constant along each row, in either layout.
void SumBySample(Call& call, Reduction reduction,
                 std::array<const Tensor*, 2> outputs) {
  const Tensor& x = *reduction.inputs[1];
  const Axes batch = Axes::First(1);
  reduction.axes = reduction.axes - batch;
  const Ints shape = Reduced(x.shape, reduction.axes, /*keepdim=*/true);
  const DType wide = x.dtype.accumulator();

  // Copy each group's statistics to each of its channels. The kernel can then
  // merge the groups and their channels into one axis.
  constexpr int kChannelsOfGroup = 2;
  std::array<Tensor, 2> statistics;
  for (int i = 0; i < 2; ++i) {
    statistics[i] = call.Temporary(x, shape, wide);
    Tensor repeated = *reduction.inputs[2 + i];
    repeated.shape = shape;
    repeated.strides[kChannelsOfGroup] = 0;
    Convert(call, statistics[i], repeated);
    reduction.inputs[2 + i] = &statistics[i];
  }
  const std::array samples = {call.Temporary(x, shape, wide),
                              call.Temporary(x, shape, wide)};
  Run(call, reduction, {samples.data(), &samples[1]});

  for (int i = 0; i < 2; ++i) {
    const Tensor& output = *outputs[i];
    const Tensor total =
        output.dtype == wide ? output : call.Temporary(x, output.shape, wide);
    Run(call,
        {.op = kSum, .inputs = {&samples[i]}, .axes = batch, .keepdim = true},
        {&total});
    if (output.dtype != wide) Convert(call, output, total);
  }
}

}  // namespace

Tensor Normalization::Whole(const Tensor& tensor) const {
  return Reshaped(tensor, shape);
}

Tensor Normalization::ForRows(const Tensor& statistic) const {
  return Reshaped(statistic, Reduced(shape, row_axes, /*keepdim=*/true));
}

Tensor Normalization::ForParameters(const Tensor& parameter) const {
  return Reshaped(parameter, Reduced(shape, shared_axes, /*keepdim=*/true));
}

void Normalization::CheckShape(Call& call, const Tensor& parameter) const {
  call.DeclineUnless(!parameter || parameter.shape == parameter_shape,
                     "a parameter has another shape");
}

void Normalization::Forward(Call& call, const Tensor& x, const Tensor& weight,
                            const Tensor& bias, double eps, const Tensor& y,
                            const Statistics& statistics,
                            const Tensor& variance) const {
  CheckShape(call, weight);
  CheckShape(call, bias);
  if (call.is_declined()) return;
  const Tensor input = Whole(x);
  const Tensor scale = ForParameters(weight);
  const Tensor shift = ForParameters(bias);
  const Reduction reduction = {.op = op,
                               .inputs = {&input, &scale, &shift},
                               .axes = row_axes,
                               .keepdim = true,
                               .parameter = eps};
  const Tensor output = Whole(y);
  const Tensor inverse_deviation = ForRows(statistics.inverse_deviation);
  if (!statistics.mean) {
    return Run(call, reduction, {&output, &inverse_deviation});
  }
  const Tensor mean = ForRows(statistics.mean);
  const Tensor spread = ForRows(variance);
  Run(call, reduction, {&output, &mean, &inverse_deviation, &spread});
}

void Normalization::Backward(Call& call, const Tensor& gradient,
                             const Tensor& x, const Tensor& weight,
                             const Statistics& statistics, double eps,
                             OutputMask wanted) const {
  call.DeclineUnless(gradient.shape == x.shape, "the shapes do not match");
  CheckShape(call, weight);
  if (call.is_declined()) return;
  const Tensor upstream = Whole(gradient);
  const Tensor input = Whole(x);
  const Tensor scale = ForParameters(weight);
  const Tensor for_input =
      wanted.input ? Whole(call.Result(0, x, x.shape, x.dtype, format))
                   : Tensor{};

  Tensor mean = ForRows(statistics.mean);
  Tensor inverse_deviation = ForRows(statistics.inverse_deviation);
  if (mean && x.dtype.bits == 16 && inverse_deviation.dtype == x.dtype) {
    Unround(call, *this, input, eps,
            for_input ? for_input : call.Temporary(x, shape, x.dtype), mean,
            inverse_deviation);
  }

  // The kernels write both of these, or neither.
  const bool needs_sums = wanted.weight || wanted.bias;
  const auto sum = [&](int number, bool is_wanted) {
    if (!needs_sums) return Tensor{};
    return ForParameters(
        is_wanted ? call.Result(number, x, parameter_shape, parameter_dtype)
                  : call.Temporary(x, parameter_shape, parameter_dtype));
  };
  const Tensor for_weight = sum(1, wanted.weight);
  const Tensor for_bias = sum(2, wanted.bias);

  if (wanted.input) {
    Reduction reduction = {
        .op = kNormBackward,
        .inputs = {&upstream, &input, &scale, &inverse_deviation, &mean},
        .axes = row_axes,
        .keepdim = true,
        .parameter = mean ? 1 : 0};
    if (row_axes == shared_axes) {  // Batch norm has one weight for each row.
      std::swap(reduction.inputs[2], reduction.inputs[5]);
      return Run(call, reduction, {&for_input, &for_weight, &for_bias});
    }
    Run(call, reduction, {&for_input});
  }
  if (!needs_sums) return;
  const Reduction sums = {
      .op = kNormWeightBackward,
      .inputs = {&upstream, &input, &inverse_deviation, &mean},
      .axes = shared_axes,
      .keepdim = true};
  if (is_grouped) return SumBySample(call, sums, {&for_weight, &for_bias});
  Run(call, sums, {&for_weight, &for_bias});
}

DType ParameterDType(Call& call, const Tensor& x,
                     std::initializer_list<const Tensor*> parameters) {
  call.DeclineUnless(x.dtype.is_float(), "the input is not floats");
  std::optional<DType> common;
  for (const Tensor* parameter : parameters) {
    if (!*parameter) continue;
    RequireSameDevice(x, *parameter);
    call.DeclineUnless(parameter->dtype == common.value_or(parameter->dtype),
                       "the parameters have different dtypes");
    common = parameter->dtype;
  }
  const DType dtype = common.value_or(x.dtype);
  call.DeclineUnless(dtype == x.dtype || dtype == x.dtype.accumulator(),
                     "the parameters' dtype does not go with the input's");
  return dtype;
}

}  // namespace treefold::torch_plugin
