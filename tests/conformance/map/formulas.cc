// Each map's textbook formula. Those of ops that take float64 use long double.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <numbers>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/conformance/map/textbook.h"

namespace treefold::test {
namespace {

using Long = long double;
using Exact = ExactElement;
using Pair = std::array<Exact, 2>;

Pair Outputs(Long value) { return {Exact{value}}; }
Pair Outputs(Exact exact) { return {exact}; }
Pair Outputs(Pair pair) { return pair; }

template <class Result, class... Number>
MapFormula Formula(Result (*function)(Number...),
                   std::vector<std::vector<double>> other_attributes = {}) {
  const auto evaluate = [=]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return [=](std::span<const double> x) {
      return Outputs(function(x[kIndex]...));
    };
  };
  return {evaluate(std::index_sequence_for<Number...>()),
          std::move(other_attributes)};
}

// x + a * b, where a is a step that is rounded.
Exact PlusProduct(Long x, Long a, Long b) {
  return {std::fma(a, b, x), a * b, a};
}

constexpr double kLeastNormal = std::numeric_limits<float>::min();

// g * (a + b). A subnormal factor may be off by as much as the least normal
// one.
Exact Scaled(double g, double a, double b = 0) {
  const double term = std::max({std::abs(a), std::abs(b), kLeastNormal});
  return {g * (a + b), g * term, std::isinf(g) ? a + b : 0};
}

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double SigmoidSlope(double x) { return Sigmoid(x) * Sigmoid(-x); }
double Softplus(double x) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}
double NormalCdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
double NormalDensity(double x) {
  return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi);
}
double Hardsigmoid(double x) { return std::clamp(x + 3, 0.0, 6.0) / 6; }

// (1 + tanh(u)) / 2 is Sigmoid(2 u), which does not cancel.
double GeluLogit(double x, double cubic = 0.044715) {
  return std::sqrt(8 / std::numbers::pi) * (x + cubic * x * x * x);
}

// As in torch, the rounded product is compared.
bool IsLinear(double x, double beta, double threshold) {
  return static_cast<float>(beta * x) > threshold;
}

// clang-format off
std::map<std::string_view, MapFormula> Formulas() {
  const std::vector<std::vector<double>> factors = {{-0.3}, {1000.1}};
  const std::vector<std::vector<double>> softplus = {{0.3, 20}, {-7.1, 2}};
  const std::vector<std::vector<double>> selu_and_celu = {{1.6732632, 1.050701, 1}, {2.7, 1, 1 / 2.7}};
  const std::vector<std::vector<double>> limits = {{0, 6}, {-0.3, 0}};
  return {
    {"add", Formula(+[](Long x, Long y, Long alpha) { return std::fma(alpha, y, x); }, factors)},
    {"add_three", Formula(+[](Long x, Long y, Long z) { return PlusProduct(z, x + y, 1); })},
    {"multiply", Formula(+[](Long x, Long y) { return x * y; })},
    {"divide", Formula(+[](Long x, Long y) { return x / y; })},
    {"addcmul", Formula(+[](Long x, Long y, Long z, Long value) { return PlusProduct(x, value * y, z); }, factors)},
    {"addcdiv", Formula(+[](Long x, Long y, Long z, Long value) { return PlusProduct(x, y / z, value); }, factors)},
    {"lerp", Formula(+[](Long start, Long end, Long w) { return Exact{start + w * (end - start), std::fmax(std::abs(w * (end - start)), std::abs(start)), end - start}; })},
    {"where_equal", Formula(+[](Long a, Long b, Long equal, Long unequal) { return a == b ? equal : unequal; })},
    {"norm_scale", Formula(+[](Long variance, Long weight, Long eps) { return weight / std::sqrt(variance + eps); }, {{0}})},
    {"normalize", Formula(+[](Long x, Long mean, Long scale, Long bias) { return PlusProduct(bias, x - mean, scale); })},

    {"sqrt", Formula(+[](double x) { return std::sqrt(x); })},
    {"rsqrt", Formula(+[](double x) { return 1 / std::sqrt(x); })},
    {"pow", Formula(+[](double x, double y) { return std::pow(x, y); })},
    {"integer_power", Formula(+[](double x, double n) { return std::pow(x, n); }, {{-4}, {-3}, {-2}, {-1}, {0}, {1}, {3}, {4}, {5}})},
    {"exp", Formula(+[](double x) { return std::exp(x); })},
    {"exp2", Formula(+[](double x) { return std::exp2(x); })},
    {"expm1", Formula(+[](double x) { return std::expm1(x); })},
    {"log", Formula(+[](double x) { return std::log(x); })},
    {"log2", Formula(+[](double x) { return std::log2(x); })},
    {"log10", Formula(+[](double x) { return std::log10(x); })},
    {"log1p", Formula(+[](double x) { return std::log1p(x); })},
    {"sin", Formula(+[](double x) { return std::sin(x); })},
    {"cos", Formula(+[](double x) { return std::cos(x); })},
    {"erf", Formula(+[](double x) { return std::erf(x); })},
    {"erfc", Formula(+[](double x) { return std::erfc(x); })},

    {"tanh", Formula(+[](double x) { return std::tanh(x); })},
    {"tanh_backward", Formula(+[](double g, double y) { return Exact{g * (1 - y * y), {}, 1 - y * y}; })},
    {"sigmoid", Formula(Sigmoid)},
    {"sigmoid_backward", Formula(+[](double g, double y) { return Exact{g * ((1 - y) * y), {}, (1 - y) * y}; })},
    {"log_sigmoid", Formula(+[](double x) { return Exact{-Softplus(-x), kLeastNormal}; })},
    {"log_sigmoid_backward", Formula(+[](double g, double x) { return Scaled(g, Sigmoid(-x)); })},
    {"silu", Formula(+[](double x) { return x * Sigmoid(x); })},
    {"silu_backward", Formula(+[](double g, double x) { return Scaled(g, Sigmoid(x), x * SigmoidSlope(x)); })},
    {"gelu", Formula(+[](double x) { return Exact{x * NormalCdf(x), x / 2}; })},
    {"gelu_backward", Formula(+[](double g, double x) { return Scaled(g, NormalCdf(x), x * NormalDensity(x)); })},
    {"gelu_tanh", Formula(+[](double x) { return x * Sigmoid(GeluLogit(x)); })},
    {"gelu_tanh_backward", Formula(+[](double g, double x) { return Scaled(g, Sigmoid(GeluLogit(x)), GeluLogit(x, 3 * 0.044715) * SigmoidSlope(GeluLogit(x))); })},
    {"glu", Formula(+[](double x, double gate) { return Scaled(x, Sigmoid(gate)); })},
    {"glu_backward", Formula(+[](double g, double x, double gate) { return Pair{Scaled(g, Sigmoid(gate)), Exact{g * (x * SigmoidSlope(gate)), {}, std::min(std::abs(x), 1.0) * SigmoidSlope(gate)}}; })},
    {"softplus", Formula(+[](double x, double beta, double threshold) { return IsLinear(x, beta, threshold) ? Exact{x} : Scaled(1 / beta, Softplus(beta * x)); }, softplus)},
    {"softplus_backward", Formula(+[](double g, double x, double beta, double threshold) { return Scaled(g, IsLinear(x, beta, threshold) ? 1 : Sigmoid(beta * x)); }, softplus)},
    {"mish", Formula(+[](double x) { return x * std::tanh(Softplus(x)); })},
    {"mish_backward", Formula(+[](double g, double x) { return Scaled(g, std::tanh(Softplus(x)), x * Sigmoid(x) / std::pow(std::cosh(Softplus(x)), 2)); })},
    {"elu", Formula(+[](double x, double alpha, double scale, double k) { return x > 0 ? scale * x : scale * alpha * std::expm1(k * x); }, selu_and_celu)},
    {"elu_backward", Formula(+[](double g, double x, double alpha, double scale, double k) { return Scaled(g, x > 0 ? scale : scale * alpha * k * std::exp(k * x)); }, selu_and_celu)},
    {"elu_backward_from_result", Formula(+[](double g, double y, double alpha, double scale, double k) { return y > 0 ? Scaled(g, scale) : Scaled(g, k * y, k * alpha * scale); }, selu_and_celu)},
    {"hardsigmoid", Formula(Hardsigmoid)},
    {"hardsigmoid_backward", Formula(+[](double g, double x) { return std::abs(x) < 3 ? g / 6 : 0; })},
    {"hardswish", Formula(+[](double x) { return x * Hardsigmoid(x); })},
    {"hardswish_backward", Formula(+[](double g, double x) { return x <= -3 ? 0 : x >= 3 ? g : g * (x / 3 + 0.5); })},
    {"hardtanh", Formula(+[](double x, double min, double max) { return double{std::clamp(x, min, max)}; }, limits)},
    {"hardtanh_backward", Formula(+[](double g, double x, double min, double max) { return min < x && x < max ? g : 0; }, limits)},
  };
}
// clang-format on

}  // namespace

const MapFormula* FindMapFormula(std::string_view op) {
  static const std::map<std::string_view, MapFormula> kFormulas = Formulas();
  const auto found = kFormulas.find(op);
  return found == kFormulas.end() ? nullptr : &found->second;
}

}  // namespace treefold::test
