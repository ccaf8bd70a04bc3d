// The element-wise operators, which only whole-model mode serves.

#include "backend/hosts/torch/native/calls/maps.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/calls/elementwise.h"
#include "backend/hosts/torch/native/overrides.h"
#include "backend/hosts/torch/native/tensors/promotion.h"

namespace treefold::torch_plugin {
namespace {

using enum Typing;

// A Scalar comes as a float: see python/_eager/scalars.py.
using Scalar = double;

const int32_t kEluBackwardFromResult =
    treefold_find_op("elu_backward_from_result");
const int32_t kExp = treefold_find_op("exp");
const int32_t kGeluTanh = treefold_find_op("gelu_tanh");
const int32_t kGeluTanhBackward = treefold_find_op("gelu_tanh_backward");
const int32_t kIntegerPower = treefold_find_op("integer_power");
const int32_t kRsqrt = treefold_find_op("rsqrt");
const int32_t kSqrt = treefold_find_op("sqrt");

// For an operator whose tensors are its op's inputs, and whose Scalars are its
// op's attributes, each in the same order.
template <Typing kTyping, class... Parameters>
struct Plain {
  static void Serve(Call& call, const Parameters&... arguments) {
    Map map = {call.op()};
    auto input = map.inputs.begin();
    auto attribute = map.attributes.begin();
    const auto append = [&]<class T>(const T& argument) {
      if constexpr (std::is_same_v<T, Tensor>) {
        *input++ = &argument;
      } else {
        *attribute++ = argument;
      }
    };
    (append(arguments), ...);
    RunElementwise(call, {map, kTyping});
  }
};

template <Typing kTyping, class... Parameters>
constexpr Server kPlain = kServer<Plain<kTyping, Parameters...>::Serve>;

// ---- Arithmetic.

void Subtract(Call& call, const Tensor& x, const Tensor& y, Scalar alpha) {
  if (x.dtype == kBool || y.dtype == kBool) return call.PassToStock();
  RunElementwise(call, {{call.op(), {&x, &y}, {-alpha}}, kPromoted});
}

// The overloads that take a rounding mode are a quick way to stock's kernel.
void DivideOnStock(Call& call, const Tensor& x, const Tensor& y) try {
  constexpr std::nullopt_t kNoRounding = std::nullopt;
  if (call.form() == Form::kFunctional) {
    call.results()[0] =
        Aten("aten::div", "Tensor_mode", x.handle, y.handle, kNoRounding);
  } else if (call.form() == Form::kInPlace) {
    Aten("aten::div_", "Tensor_mode", x.handle, y.handle, kNoRounding);
  } else {
    Aten("aten::div", "out_mode", x.handle, y.handle, kNoRounding,
         call.out(0).handle);
  }
} catch (const InvalidCall&) {
  call.PassToStock();  // Only the slow way brings stock's error back.
}

// A quotient of two tensors with axes is exact on stock, and stays there.
void Quotient(Call& call, const Tensor& x, const Tensor& y) {
  const bool has_scalar = x.rank() == 0 || y.rank() == 0;
  const std::optional<DType> dtype =
      has_scalar ? ServedDType(kToFloat, std::array{&x, &y}) : std::nullopt;
  if (!dtype) return DivideOnStock(call, x, y);
  RunElementwise(call, {{call.op(), {&x, &y}}, kToFloat, dtype});
}

void AddQuotient(Call& call, const Tensor& x, const Tensor& y, const Tensor& z,
                 Scalar value) {
  if (y.dtype.is_integral() && z.dtype.is_integral()) return call.PassToStock();
  RunElementwise(call, {{call.op(), {&x, &y, &z}, {value}}, kPromoted});
}

// Only a 0-d weight may have another dtype, and only then may `out`.
void Lerp(Call& call, const Tensor& start, const Tensor& end,
          const Tensor& weight) {
  if (start.dtype != end.dtype) return call.PassToStock();
  RunElementwise(call, {{call.op(), {&start, &end, &weight}},
                        weight.rank() == 0 ? kPromoted : kSame});
}

void LerpByScalar(Call& call, const Tensor& start, const Tensor& end,
                  Scalar weight) {
  Lerp(call, start, end, Tensor::Number(weight));
}

// ---- Powers. A call of integers alone never comes here.

void PowerOfTensor(Call& call, const Tensor& x, Scalar exponent) {
  const std::optional<DType> dtype = ServedDType(kToFloat, std::array{&x});
  if (!dtype) return call.PassToStock();
  const Tensor number = Tensor::Number(exponent);
  Map map = {call.op(), {&x, &number}};
  if (exponent == std::trunc(exponent) && -3 <= exponent && exponent <= 4) {
    map = {kIntegerPower, {&x}, {exponent}};
  } else if (std::abs(exponent) == 0.5) {
    map = {exponent > 0 ? kSqrt : kRsqrt, {&x}};
  }
  RunElementwise(call, {map, kSame, dtype});
}

void PowerOfScalar(Call& call, Scalar base, const Tensor& exponent) {
  const Tensor number = Tensor::Number(base);
  RunElementwise(
      call, {.map = {call.op(), {&number, &exponent}},
             .typing = kToFloat,
             .strides = DenseStrides(exponent.shape, Format::kContiguous)});
}

// ---- Activations.

void Gelu(Call& call, const Tensor& x, std::string_view approximation) {
  const bool is_tanh = approximation == "tanh";
  if (!is_tanh && approximation != "none") return call.PassToStock();
  RunElementwise(call, {{is_tanh ? kGeluTanh : call.op(), {&x}}});
}

void GeluBackward(Call& call, const Tensor& gradient, const Tensor& x,
                  std::string_view approximation) {
  const bool is_tanh = approximation == "tanh";
  if (!is_tanh && approximation != "none") return call.PassToStock();
  RunElementwise(
      call,
      {{is_tanh ? kGeluTanhBackward : call.op(), {&gradient, &x}}, kPromoted});
}

void EluBackward(Call& call, const Tensor& gradient, Scalar alpha, Scalar scale,
                 Scalar input_scale, bool is_result, const Tensor& x) {
  // With a negative alpha, the result does not tell the input's sign.
  if (is_result && alpha < 0) return call.PassToStock();
  RunElementwise(call, {{is_result ? kEluBackwardFromResult : call.op(),
                         {&gradient, &x},
                         {alpha, scale, input_scale}},
                        kPromoted});
}

// On the CPU, the second result is exp(-|x|). Our gradient does not read it,
// but stock's does, and the plugin may be off by the time of the backward pass.
void LogSigmoid(Call& call, const Tensor& x) {
  if (!x.dtype.is_narrow_float()) return call.PassToStock();
  const Ints saved_shape = x.on_cpu() ? x.shape : Ints{0};
  const Tensor saved = call.Result(1, x, saved_shape, x.dtype);
  Elementwise forward = {{call.op(), {&x}}};
  if (x.on_cpu()) {
    Aten("aten::copysign", "out", x.handle,
         Constant(call, x.dtype, -1, x.device).handle, saved.handle);
    RunMap(call, {kExp, {&saved}}, {&saved});
    forward.strides = saved.strides;
  }
  if (call.has_outs() && call.out(1).dtype != x.dtype)
    return call.PassToStock();
  if (!call.is_declined()) RunElementwise(call, forward);
  if (call.has_outs() && x.on_cpu() && !call.is_declined() &&
      !call.is_passed()) {
    ResizeAndCopy(call.out(1), saved);
  }
}

void LogSigmoidBackward(Call& call, const Tensor& gradient, const Tensor& x,
                        const Tensor& /*saved*/) {
  if (gradient.shape != x.shape) return call.PassToStock();
  RunElementwise(call,
                 {.map = {call.op(), {&gradient, &x}},
                  .strides = PromotedStrides(std::array{&gradient}, x.shape)});
}

std::array<Tensor, 2> Halves(const Tensor& x, int64_t dim) {
  Require(-x.rank() <= dim && dim < x.rank(), "dim is out of range");
  const int axis = static_cast<int>(dim < 0 ? dim + x.rank() : dim);
  Require(x.shape[axis] % 2 == 0, "the size to halve is odd");
  std::array halves = {x, x};
  const int64_t half = halves[0].shape[axis] = halves[1].shape[axis] /= 2;
  if (!x.empty()) {
    halves[1].data = static_cast<char*>(x.data) +
                     half * x.strides[axis] * (x.dtype.bits / 8);
  }
  return halves;
}

void Glu(Call& call, const Tensor& x, int64_t dim) {
  const auto [value, gate] = Halves(x, dim);
  RunElementwise(call, {{call.op(), {&value, &gate}}, kPromoted});
}

void GluBackward(Call& call, const Tensor& gradient, const Tensor& x,
                 int64_t dim) {
  const auto [value, gate] = Halves(x, dim);
  if (!ServedDType(kSame, std::array{&gradient, &x}) ||
      gradient.shape != value.shape ||
      (call.has_outs() && call.out(0).dtype != x.dtype)) {
    return call.PassToStock();
  }
  RequireSameDevice(x, gradient);
  const Tensor result = call.Result(0, x, x.shape, x.dtype);
  const auto [of_value, of_gate] = Halves(result, dim);
  // The halves interleave, which treefold refuses in the outputs of one call.
  const Tensor apart = call.Temporary(x, gate.shape, x.dtype);
  RunMap(call, {call.op(), {&gradient, &value, &gate}}, {&of_value, &apart});
  Convert(call, of_gate, apart);
  if (call.has_outs() && !call.is_declined())
    ResizeAndCopy(call.out(0), result);
}

// torch's other overloads of these names call one that is here. So do rsub,
// square, selu and celu.
// clang-format off
constexpr auto kRows = std::to_array<Override>({
    {"exp", {"exp", "exp.out", "exp_"}, kPlain<kToFloat, Tensor>},
    {"exp2", {"exp2", "exp2.out", "exp2_"}, kPlain<kToFloat, Tensor>},
    {"expm1", {"expm1", "expm1.out", "expm1_"}, kPlain<kToFloat, Tensor>},
    {"log", {"log", "log.out", "log_"}, kPlain<kToFloat, Tensor>},
    {"log2", {"log2", "log2.out", "log2_"}, kPlain<kToFloat, Tensor>},
    {"log10", {"log10", "log10.out", "log10_"}, kPlain<kToFloat, Tensor>},
    {"log1p", {"log1p", "log1p.out", "log1p_"}, kPlain<kToFloat, Tensor>},
    {"sqrt", {"sqrt", "sqrt.out", "sqrt_"}, kPlain<kToFloat, Tensor>},
    {"rsqrt", {"rsqrt", "rsqrt.out", "rsqrt_"}, kPlain<kToFloat, Tensor>},
    {"sin", {"sin", "sin.out", "sin_"}, kPlain<kToFloat, Tensor>},
    {"cos", {"cos", "cos.out", "cos_"}, kPlain<kToFloat, Tensor>},
    {"tanh", {"tanh", "tanh.out", "tanh_"}, kPlain<kToFloat, Tensor>},
    {"erf", {"erf", "erf.out", "erf_"}, kPlain<kToFloat, Tensor>},
    {"erfc", {"erfc", "erfc.out", "erfc_"}, kPlain<kToFloat, Tensor>},
    {"sigmoid", {"sigmoid", "sigmoid.out", "sigmoid_"}, kPlain<kToFloat, Tensor>},

    {"pow", {"pow.Tensor_Tensor", "pow.Tensor_Tensor_out", "pow_.Tensor"}, kPlain<kPromoted, Tensor, Tensor>},
    {"pow", {"pow.Tensor_Scalar", "pow.Tensor_Scalar_out", "pow_.Scalar"}, kServer<PowerOfTensor>},
    {"pow", {"pow.Scalar", "pow.Scalar_out"}, kServer<PowerOfScalar>},

    {"add", {"add.Tensor", "add.out", "add_.Tensor"}, kPlain<kPromoted, Tensor, Tensor, Scalar>},
    {"add", {"sub.Tensor", "sub.out", "sub_.Tensor"}, kServer<Subtract>},
    {"divide", {"div.Tensor", "div.out", "div_.Tensor"}, kServer<Quotient>},
    {"addcmul", {"addcmul", "addcmul.out", "addcmul_"}, kPlain<kPromoted, Tensor, Tensor, Tensor, Scalar>},
    {"addcdiv", {"addcdiv", "addcdiv.out", "addcdiv_"}, kServer<AddQuotient>},
    {"lerp", {"lerp.Tensor", "lerp.Tensor_out", "lerp_.Tensor"}, kServer<Lerp>},
    {"lerp", {"lerp.Scalar", "lerp.Scalar_out", "lerp_.Scalar"}, kServer<LerpByScalar>},

    {"silu", {"silu", "silu.out", "silu_"}, kPlain<kSame, Tensor>},
    {"mish", {"mish", "mish.out", "mish_"}, kPlain<kSame, Tensor>},
    {"hardsigmoid", {"hardsigmoid", "hardsigmoid.out", "hardsigmoid_"}, kPlain<kSame, Tensor>},
    {"hardswish", {"hardswish", "hardswish.out", "hardswish_"}, kPlain<kSame, Tensor>},
    {"elu", {"elu", "elu.out", "elu_"}, kPlain<kSame, Tensor, Scalar, Scalar, Scalar>},
    {"softplus", {"softplus", "softplus.out"}, kPlain<kSame, Tensor, Scalar, Scalar>},
    {"gelu", {"gelu", "gelu.out", "gelu_"}, kServer<Gelu>},
    {"glu", {"glu", "glu.out"}, kServer<Glu>},
    {"log_sigmoid", {"log_sigmoid_forward", "log_sigmoid_forward.output"}, kServer<LogSigmoid>},

    {"sigmoid_backward", {"sigmoid_backward", "sigmoid_backward.grad_input"}, kPlain<kPromoted, Tensor, Tensor>},
    {"tanh_backward", {"tanh_backward", "tanh_backward.grad_input"}, kPlain<kPromoted, Tensor, Tensor>},
    {"silu_backward", {"silu_backward", "silu_backward.grad_input"}, kPlain<kPromoted, Tensor, Tensor>},
    {"hardsigmoid_backward", {"hardsigmoid_backward", "hardsigmoid_backward.grad_input"}, kPlain<kPromoted, Tensor, Tensor>},
    {"mish_backward", {"mish_backward"}, kPlain<kPromoted, Tensor, Tensor>},
    {"hardswish_backward", {"hardswish_backward"}, kPlain<kPromoted, Tensor, Tensor>},
    {"softplus_backward", {"softplus_backward", "softplus_backward.grad_input"}, kPlain<kPromoted, Tensor, Tensor, Scalar, Scalar>},
    {"elu_backward", {"elu_backward", "elu_backward.grad_input"}, kServer<EluBackward>},
    {"gelu_backward", {"gelu_backward", "gelu_backward.grad_input"}, kServer<GeluBackward>},
    {"glu_backward", {"glu_backward", "glu_backward.grad_input"}, kServer<GluBackward>},
    {"log_sigmoid_backward", {"log_sigmoid_backward", "log_sigmoid_backward.grad_input"}, kServer<LogSigmoidBackward>},
});
// clang-format on

}  // namespace

std::vector<Kernel> MapKernels() {
  return KernelsOf<kRows, Mode::kWholeModel>();
}

}  // namespace treefold::torch_plugin
