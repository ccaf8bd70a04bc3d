// softmax and its kin, forward and backward.

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "backend/hosts/torch/arithmetic.h"
#include "backend/hosts/torch/aten.h"
#include "backend/hosts/torch/overrides.h"
#include "backend/hosts/torch/run.h"

namespace treefold::torch_plugin {
namespace {

Axes AxisOf(const Tensor& x, std::optional<int64_t> dim) {
  return AxesOf({dim.value_or(-1)}, x.rank());
}

void Softmax(Call& call, const Tensor& x, int64_t dim, bool half_to_float) {
  Require(!half_to_float || (!x.on_cpu() && x.dtype == kFloat16),
          "half_to_float is for float16 on CUDA");
  const DType dtype = half_to_float ? kFloat32 : x.dtype;
  RunIntoResults(call, {call.op(), {&x}, AxisOf(x, dim), false, dtype}, x.shape,
                 {dtype});
}

void SoftmaxBackward(Call& call, const Tensor& gradient, const Tensor& y,
                     int64_t dim, DType input_dtype) {
  Require(gradient.shape == y.shape, "the shapes do not match");
  const Reduction reduction = {call.op(), {&gradient, &y}, AxisOf(y, dim)};
  if (input_dtype == y.dtype) {
    return RunIntoResults(call, reduction, y.shape, {y.dtype});
  }
  Require(!UsesLoops(y) && y.dtype == kFloat32 && input_dtype == kFloat16 &&
              !call.has_outs(),
          "input_dtype differs, other than by half_to_float");
  const Tensor wide = call.Temporary(y, y.shape, y.dtype);
  Run(reduction, {&wide});
  Copy(call.Result(0, y, y.shape, input_dtype), wide);
}

enum MaskType : uint8_t { kAttentionMask, kPaddingMask, kFullMask };

// The 2-d masks are for scores of shape [batch, heads, length, length].
Tensor MaskFor(const Tensor& x, const Tensor& mask,
               std::optional<int64_t> type) {
  Require(mask.dtype == kBool, "the mask is not bool");
  RequireSameDevice(x, mask);
  if (x.rank() != 4 || mask.rank() != 2) {
    Require(mask.shape == x.shape, "the shapes do not match");
    return mask;
  }
  Require(type == kAttentionMask || type == kPaddingMask,
          "mask_type is not that of a 2-d mask");
  const int64_t rows = x.shape[type == kPaddingMask ? 0 : 2];
  Require(mask.shape == Ints{rows, x.shape[2]}, "the shapes do not match");
  return Expanded(
      type == kPaddingMask ? Reshaped(mask, {rows, 1, 1, x.shape[2]}) : mask,
      x.shape);
}

Tensor Masked(Call& call, const Tensor& x, const Tensor& mask, double fill) {
  Require(x.dtype.is_float(), "the input is not floats");
  Tensor masked = call.Temporary(x, x.shape, x.dtype);
  FillWhere(call, masked, x, mask, fill);
  return masked;
}

void MaskedSoftmax(Call& call, const Tensor& x, const Tensor& mask,
                   std::optional<int64_t> dim, std::optional<int64_t> type) {
  const Tensor logits = Masked(call, x, MaskFor(x, mask, type),
                               -std::numeric_limits<double>::infinity());
  Softmax(call, logits, dim.value_or(-1), /*half_to_float=*/false);
}

// Masked again at the end, because a row that is all masked has NaN in `y`.
void MaskedSoftmaxBackward(Call& call, const Tensor& gradient, const Tensor& y,
                           const Tensor& mask, std::optional<int64_t> dim) {
  Require(gradient.shape == y.shape, "the shapes do not match");
  const Tensor masked = Masked(call, gradient, MaskFor(y, mask, kFullMask), 0);
  const Tensor result = call.Result(0, y, y.shape, y.dtype);
  Run({call.op(), {&masked, &y}, AxisOf(y, dim)}, {&result});
  FillWhere(call, result, result, mask, 0);
}

constexpr auto kRows = std::to_array<Override>({
    {"softmax", {"_softmax", "_softmax.out"}, kServer<Softmax>},
    {"log_softmax", {"_log_softmax", "_log_softmax.out"}, kServer<Softmax>},
    {"softmax", {"_masked_softmax"}, kServer<MaskedSoftmax>},
    {"softmax_backward",
     {"_softmax_backward_data", "_softmax_backward_data.out"},
     kServer<SoftmaxBackward>},
    {"log_softmax_backward",
     {"_log_softmax_backward_data", "_log_softmax_backward_data.out"},
     kServer<SoftmaxBackward>},
    {"softmax_backward",
     {"_masked_softmax_backward"},
     kServer<MaskedSoftmaxBackward>},
});

}  // namespace

std::vector<Kernel> SoftmaxKernels() { return KernelsOf<kRows>(); }

}  // namespace treefold::torch_plugin
