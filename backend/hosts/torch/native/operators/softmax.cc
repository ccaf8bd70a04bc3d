// softmax and its kin, forward and backward.

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "backend/hosts/torch/native/calls/maps.h"
#include "backend/hosts/torch/native/calls/run.h"
#include "backend/hosts/torch/native/overrides.h"

namespace treefold::torch_plugin {
namespace {

Axes AxisOf(const Tensor& x, std::optional<int64_t> dim) {
  return AxesOf({dim.value_or(-1)}, x.rank());
}

void Softmax(Call& call, const Tensor& x, int64_t dim, bool half_to_float) {
  call.DeclineUnless(!half_to_float || (!x.on_cpu() && x.dtype == kFloat16),
                     "half_to_float is for float16 on CUDA");
  const DType dtype = half_to_float ? kFloat32 : x.dtype;
  RunIntoResults(call, {call.op(), {&x}, AxisOf(x, dim), false, dtype}, x.shape,
                 {dtype});
}

void SoftmaxBackward(Call& call, const Tensor& gradient, const Tensor& y,
                     int64_t dim, DType input_dtype) {
  if (gradient.shape != y.shape) return call.Decline("the shapes do not match");
  const Reduction reduction = {call.op(), {&gradient, &y}, AxisOf(y, dim)};
  if (input_dtype == y.dtype) {
    return RunIntoResults(call, reduction, y.shape, {y.dtype});
  }
  call.DeclineUnless(
      y.dtype == kFloat32 && input_dtype == kFloat16 && !call.has_outs(),
      "input_dtype differs, other than by half_to_float");
  if (call.is_declined()) return;
  const Tensor wide = call.Temporary(y, y.shape, y.dtype);
  Run(call, reduction, {&wide});
  Convert(call, call.Result(0, y, y.shape, input_dtype), wide);
}

enum MaskType : uint8_t { kAttentionMask, kPaddingMask };

// A view that broadcasts to `x`, or an absent one if the mask does not fit. The
// 2-d masks are for scores of shape [batch, heads, length, length].
Tensor MaskFor(const Tensor& x, const Tensor& mask,
               std::optional<int64_t> type) {
  if (mask.shape == x.shape) return mask;
  if (x.rank() != 4 || x.shape[2] != x.shape[3]) return {};
  const int64_t batch = x.shape[0];
  const int64_t length = x.shape[2];
  if (type == kAttentionMask && mask.shape == Ints{length, length}) {
    return mask;
  }
  if (type == kPaddingMask && mask.shape == Ints{batch, length}) {
    return Reshaped(mask, {batch, 1, 1, length});
  }
  return {};
}

// out = mask ? fill : x.
void Fill(Call& call, const Tensor& out, const Tensor& x, const Tensor& mask,
          double fill) {
  WhereEqual(call, out, mask, Tensor::Number(kZero), x, Tensor::Number(fill));
}

// Absent if the call is declined.
Tensor Masked(Call& call, const Tensor& x, const Tensor& mask, double fill) {
  RequireSameDevice(x, mask);
  call.DeclineUnless(x.dtype.is_float(), "the input is not floats");
  call.DeclineUnless(static_cast<bool>(mask), "the shapes do not match");
  call.DeclineUnless(mask.dtype == kBool, "the mask is not bool");
  if (call.is_declined()) return {};
  Tensor masked = call.Temporary(x, x.shape, x.dtype);
  Fill(call, masked, x, mask, fill);
  return masked;
}

void MaskedSoftmax(Call& call, const Tensor& x, const Tensor& mask,
                   std::optional<int64_t> dim, std::optional<int64_t> type) {
  const Tensor logits = Masked(call, x, MaskFor(x, mask, type),
                               -std::numeric_limits<double>::infinity());
  if (logits) Softmax(call, logits, dim.value_or(-1), /*half_to_float=*/false);
}

// Masked again at the end, because a row that is all masked has NaN in `y`.
void MaskedSoftmaxBackward(Call& call, const Tensor& gradient, const Tensor& y,
                           const Tensor& mask, std::optional<int64_t> dim) {
  if (gradient.shape != y.shape) return call.Decline("the shapes do not match");
  const Tensor masked =
      Masked(call, gradient, MaskFor(y, mask, std::nullopt), 0);
  if (!masked) return;
  const Tensor result = call.Result(0, y, y.shape, y.dtype);
  Run(call, {call.op(), {&masked, &y}, AxisOf(y, dim)}, {&result});
  Fill(call, result, result, mask, 0);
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
