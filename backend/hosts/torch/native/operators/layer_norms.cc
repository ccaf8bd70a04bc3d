// Layer, RMS and group norm, whose rows lie within one sample.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/operators/normalization.h"
#include "backend/hosts/torch/native/overrides.h"

namespace treefold::torch_plugin {
namespace {

const int32_t kGroupNorm = treefold_find_op("group_norm");
const int32_t kLayerNorm = treefold_find_op("layer_norm");
const int32_t kRmsNorm = treefold_find_op("rms_norm");

// torch does not tell these backward kernels the layer's eps, so we guess its
// default. A wrong guess moves an inverse deviation by at most a 16-bit ulp.
constexpr double kLikelyEps = 1e-5;

// Stock's layer and group norm mix dtypes on the CPU alone.
DType AffineDType(Call& call, const Tensor& x, const Tensor& weight,
                  const Tensor& bias) {
  const DType dtype = ParameterDType(call, x, {&weight, &bias});
  call.DeclineUnless(x.on_cpu() || dtype == x.dtype,
                     "the dtypes are mixed on CUDA");
  return dtype;
}

Normalization OverLastAxes(Call& call, const Tensor& x,
                           const Ints& normalized_shape,
                           DType parameter_dtype) {
  const int first = x.rank() - normalized_shape.size();
  if (first < 0 || first == x.rank() ||
      !std::equal(normalized_shape.begin(), normalized_shape.end(),
                  x.shape.begin() + first)) {
    call.Decline("normalized_shape does not end the input's shape");
    return {};
  }
  return {.op = kLayerNorm,
          .shape = x.shape,
          .row_axes = Axes::Range(first, x.rank()),
          .shared_axes = Axes::First(first),
          .parameter_shape = normalized_shape,
          .parameter_dtype = parameter_dtype};
}

void LayerNorm(Call& call, const Tensor& x, const Ints& normalized_shape,
               const OptionalTensor& weight, const OptionalTensor& bias,
               double eps) {
  const Normalization norm = OverLastAxes(call, x, normalized_shape,
                                          AffineDType(call, x, weight, bias));
  // Stock defines the mean of an empty row in its own way.
  if (normalized_shape.Product() == 0) return call.PassToStock();
  const Ints rows = Reduced(x.shape, norm.row_axes, /*keepdim=*/true);
  const DType dtype = x.on_cpu() ? norm.parameter_dtype : x.dtype.accumulator();
  norm.Forward(
      call, x, weight, bias, eps, call.Result(0, x, x.shape, x.dtype),
      {call.Result(1, x, rows, dtype), call.Result(2, x, rows, dtype)});
}

void LayerNormBackward(Call& call, const Tensor& gradient, const Tensor& x,
                       const Ints& normalized_shape, const Tensor& mean,
                       const Tensor& inverse_deviation,
                       const OptionalTensor& weight, const OptionalTensor& bias,
                       OutputMask wanted) {
  OverLastAxes(call, x, normalized_shape, AffineDType(call, x, weight, bias))
      .Backward(call, gradient, x, weight, {mean, inverse_deviation},
                kLikelyEps, wanted);
}

// The weight may be of any float type.
Normalization ForRms(Call& call, const Tensor& x,
                     const Ints& normalized_shape) {
  call.DeclineUnless(x.dtype.is_float(), "the input is not floats");
  Normalization norm =
      OverLastAxes(call, x, normalized_shape, x.dtype.accumulator());
  norm.op = kRmsNorm;
  norm.format = x.suggested_format();
  return norm;
}

void RmsNorm(Call& call, const Tensor& x, const Ints& normalized_shape,
             const OptionalTensor& weight, std::optional<double> eps) {
  const Normalization norm = ForRms(call, x, normalized_shape);
  const double usual_eps = x.dtype == kFloat64
                               ? std::numeric_limits<double>::epsilon()
                               : std::numeric_limits<float>::epsilon();
  const Ints rows = Reduced(x.shape, norm.row_axes, /*keepdim=*/true);
  norm.Forward(call, x, weight, {}, eps.value_or(usual_eps),
               call.Result(0, x, x.shape, x.dtype, norm.format),
               {{}, call.Result(1, x, rows, x.dtype.accumulator())});
}

void RmsNormBackward(Call& call, const Tensor& gradient, const Tensor& x,
                     const Ints& normalized_shape,
                     const Tensor& inverse_deviation,
                     const OptionalTensor& weight, OutputMask wanted) {
  Normalization norm = ForRms(call, x, normalized_shape);
  if (weight.dtype == x.dtype) norm.parameter_dtype = x.dtype;
  wanted.weight &= static_cast<bool>(weight);
  norm.Backward(call, gradient, x, weight, {{}, inverse_deviation}, kLikelyEps,
                wanted);
  if (!call.is_declined() && wanted.weight &&
      weight.dtype != norm.parameter_dtype) {
    const Tensor sums = call.Keep(std::move(call.results()[1]));
    Copy(call.Result(1, x, weight.shape, weight.dtype), sums);
  }
}

// Views [batch, channels, ...] as [batch, groups, channels / groups, ...].
Normalization InGroups(Call& call, const Tensor& x, int64_t batch,
                       int64_t channels, int64_t area, int64_t groups,
                       DType parameter_dtype) {
  call.DeclineUnless(x.rank() >= 2 && x.shape[0] == batch &&
                         x.shape[1] == channels &&
                         RowLength(x.shape, Axes::Range(2, x.rank())) == area,
                     "the sizes are not those of the input");
  Require(groups > 0 && channels % groups == 0, "the groups are not equal");
  call.DeclineUnless(x.rank() < TREEFOLD_MAX_RANK, "there are too many axes");
  if (call.is_declined()) return {};
  Ints shape = {batch, groups, channels / groups};
  for (int axis = 2; axis < x.rank(); ++axis) shape.push_back(x.shape[axis]);
  return {.op = kGroupNorm,
          .shape = shape,
          .row_axes = Axes::Range(2, shape.size()),
          .shared_axes = Axes::First(shape.size()) - Axes::Range(1, 3),
          .parameter_shape = {channels},
          .parameter_dtype = parameter_dtype,
          .format = x.suggested_format(),
          .is_grouped = true};
}

void GroupNorm(Call& call, const Tensor& x, const OptionalTensor& weight,
               const OptionalTensor& bias, int64_t batch, int64_t channels,
               int64_t area, int64_t groups, double eps) {
  const DType dtype = AffineDType(call, x, weight, bias);
  const Normalization norm =
      InGroups(call, x, batch, channels, area, groups, dtype);
  if (call.is_declined()) return;
  // Releases of torch differ on whether this is an error.
  if (channels == 0 || area == 0) return call.PassToStock();
  norm.Forward(call, x, weight, bias, eps,
               call.Result(0, x, x.shape, x.dtype, norm.format),
               {call.Result(1, x, {batch, groups}, dtype),
                call.Result(2, x, {batch, groups}, dtype)});
}

void GroupNormBackward(Call& call, const Tensor& gradient, const Tensor& x,
                       const Tensor& mean, const Tensor& inverse_deviation,
                       const OptionalTensor& weight, int64_t batch,
                       int64_t channels, int64_t area, int64_t groups,
                       OutputMask wanted) {
  InGroups(call, x, batch, channels, area, groups,
           AffineDType(call, x, weight, {}))
      .Backward(call, gradient, x, weight, {mean, inverse_deviation},
                kLikelyEps, wanted);
}

constexpr auto kRows = std::to_array<Override>({
    {"layer_norm", {"native_layer_norm"}, kServer<LayerNorm>},
    {"rms_norm", {"_fused_rms_norm"}, kServer<RmsNorm>},
    {"group_norm", {"native_group_norm"}, kServer<GroupNorm>},
    {"norm_backward",
     {"native_layer_norm_backward"},
     kServer<LayerNormBackward>},
    {"norm_backward", {"_fused_rms_norm_backward"}, kServer<RmsNormBackward>},
    {"norm_backward",
     {"native_group_norm_backward"},
     kServer<GroupNormBackward>},
});

}  // namespace

std::vector<Kernel> LayerNormKernels() { return KernelsOf<kRows>(); }

}  // namespace treefold::torch_plugin
