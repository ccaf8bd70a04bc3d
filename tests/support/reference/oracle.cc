#include "tests/support/reference/oracle.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "absl/log/log.h"
#include "tests/support/data/formats.h"
#include "tests/support/reference/arguments.h"
#include "tests/support/reference/definitions/extremes.h"
#include "tests/support/reference/definitions/gradients.h"
#include "tests/support/reference/definitions/logits.h"
#include "tests/support/reference/definitions/spread.h"
#include "tests/support/reference/definitions/sums.h"
#include "tests/support/reference/results.h"

namespace treefold::test {
namespace {

template <class T>
using Apply = void (*)(const Arguments<T>& in, Results& out);

struct Definition {
  Apply<float> on_float;
  Apply<double> on_double;
  Apply<Integer> on_integers;
  bool takes_complex;
};

Definition OnFloats(auto f) { return {f, f, nullptr, false}; }
Definition OnFloatsAndComplex(auto f) { return {f, f, nullptr, true}; }
Definition OnReals(auto f) { return {f, f, f, false}; }
Definition OnAnyType(auto f) { return {f, f, f, true}; }

struct Op {
  std::string_view name;
  Signature signature;
  Definition definition;
};

std::vector<Op> ListOps() {
  using namespace definition;  // NOLINT(google-build-using-namespace)
  using enum Signature::Role;
  using Greater = std::greater<>;
  using Less = std::less<>;
  const std::vector<double> eps = {1e-5, 0, 1e-15, 0.5};
  const std::vector<double> ignored = {-100, 0, 2, 127};
  const Signature nonempty = {.needs_elements = true};
  const Signature indexed = {.needs_elements = true, .one_axis_or_all = true};
  const Signature binary = {.others = {{kData}}};
  const Signature corrected = {.parameters = {0, 1, 2.5, -1}};
  const Signature affine = {{{kCoefficient, 1}, {kCoefficient, -0.0}}, eps};
  const Signature soft = {
      .others = {{kCoefficient}, {kCoefficient, 1}, {kLabels, 0}, {kRow, 0}},
      .parameters = ignored,
      .one_axis_or_all = true};
  Signature soft_backward = soft;
  soft_backward.others.push_back({kRow, 1});
  const Definition layer_norm = OnFloats([](const auto& in, Results& out) {
    const Normalized norm = LayerNorm(in[0], in[1], in[2], in.parameter);
    out.Elements(norm.y);
    out.Statistic(norm.mean);
    out.Statistic(norm.inverse_deviation);
    out.Statistic(norm.variance);
  });
  return {
      {"sum", {}, OnAnyType([](const auto& in, Results& out) {
         out.Total(Tree(in[0]));
       })},
      {"mean", {}, OnFloatsAndComplex([](const auto& in, Results& out) {
         out.Value(Mean(in[0]));
       })},
      {"max", nonempty, OnReals([](const auto& in, Results& out) {
         out.Value(Best<Greater>(in[0]));
       })},
      {"min", nonempty, OnReals([](const auto& in, Results& out) {
         out.Value(Best<Less>(in[0]));
       })},
      {"argmax", indexed, OnReals([](const auto& in, Results& out) {
         out.Int64(ArgBest<Greater>(in[0]));
       })},
      {"argmin", indexed, OnReals([](const auto& in, Results& out) {
         out.Int64(ArgBest<Less>(in[0]));
       })},
      {"max_with_index", indexed, OnReals([](const auto& in, Results& out) {
         out.Value(Best<Greater>(in[0]));
         out.Int64(ArgBest<Greater>(in[0]));
       })},
      {"min_with_index", indexed, OnReals([](const auto& in, Results& out) {
         out.Value(Best<Less>(in[0]));
         out.Int64(ArgBest<Less>(in[0]));
       })},
      {"sum_exp", {}, OnFloats([](const auto& in, Results& out) {
         const ExtendedSum sum(in[0]);
         out.Value(sum.max);
         out.Value(sum.s);
       })},
      {"logsumexp", {}, OnFloats([](const auto& in, Results& out) {
         out.Value(LogSumExp(in[0]));
       })},
      {"softmax", {}, OnFloats([](const auto& in, Results& out) {
         out.Elements(Softmax(in[0]));
       })},
      {"log_softmax", {}, OnFloats([](const auto& in, Results& out) {
         out.Elements(LogSoftmax(in[0]));
       })},
      {"prod", {}, OnReals([](const auto& in, Results& out) {
         out.Total(Product(in[0]));
       })},
      {"vecdot", binary, OnReals([](const auto& in, Results& out) {
         out.Value(Dot(in[0], in[1]));
       })},
      {"minmax", nonempty, OnReals([](const auto& in, Results& out) {
         out.Value(Best<Less>(in[0]));
         out.Value(Best<Greater>(in[0]));
       })},
      {"any", {}, OnReals([](const auto& in, Results& out) {
         out.Truth(in.CountNonzero() > 0);
       })},
      {"all", {}, OnReals([](const auto& in, Results& out) {
         out.Truth(in.CountNonzero() == std::ssize(in[0]));
       })},
      {"count_nonzero", {}, OnReals([](const auto& in, Results& out) {
         out.Int64(in.CountNonzero());
       })},
      {"nansum", {}, OnFloats([](const auto& in, Results& out) {
         out.Value(Tree(ZeroForNaN(in[0])));
       })},
      {"nanmean", {}, OnFloats([](const auto& in, Results& out) {
         out.Value(NanMean(in[0]));
       })},
      {"nanmax", nonempty, OnFloats([](const auto& in, Results& out) {
         out.Value(NanBest<Greater>(in[0]));
       })},
      {"nanmin", nonempty, OnFloats([](const auto& in, Results& out) {
         out.Value(NanBest<Less>(in[0]));
       })},
      {"nanargmax", indexed, OnFloats([](const auto& in, Results& out) {
         out.Int64(NanArgBest<Greater>(in[0]));
       })},
      {"nanargmin", indexed, OnFloats([](const auto& in, Results& out) {
         out.Int64(NanArgBest<Less>(in[0]));
       })},
      {"var", corrected, OnFloats([](const auto& in, Results& out) {
         const Deviations d(in[0]);
         out.Value(d.Square(d.Variance(in.parameter)));
       })},
      {"std", corrected, OnFloats([](const auto& in, Results& out) {
         const Deviations d(in[0]);
         out.Value(d.Root(d.Variance(in.parameter)));
       })},
      {"var_mean", corrected, OnFloats([](const auto& in, Results& out) {
         const Deviations d(in[0]);
         out.Value(d.Square(d.Variance(in.parameter)));
         out.Value(d.mean);
       })},
      {"std_mean", corrected, OnFloats([](const auto& in, Results& out) {
         const Deviations d(in[0]);
         out.Value(d.Root(d.Variance(in.parameter)));
         out.Value(d.mean);
       })},
      {"vector_norm",
       {.parameters = {2, 0, 1, HUGE_VAL, -HUGE_VAL},
        .parameter_picks_method = true},
       OnFloats([](const auto& in, Results& out) {
         out.Value(VectorNorm(in[0], in.parameter));
       })},
      {"sum_of_squares", {}, OnFloats([](const auto& in, Results& out) {
         const Squares squares(in[0]);
         out.Value(squares.Square(squares.sum));
       })},
      {"sum_squared_error", binary, OnFloats([](const auto& in, Results& out) {
         const Squares squares = SquaredErrors(in[0], in[1]);
         out.Value(squares.Square(squares.sum));
       })},
      {"mean_squared_error", binary, OnFloats([](const auto& in, Results& out) {
         const Squares squares = SquaredErrors(in[0], in[1]);
         out.Value(squares.Square(squares.sum / Count(in[0])));
       })},
      {"entropy", {}, OnFloats([](const auto& in, Results& out) {
         out.Statistic(Entropy(in[0]));
       })},
      {"cross_entropy",
       {.others = {{kLabels}}, .parameters = ignored, .one_axis_or_all = true},
       OnFloats([](const auto& in, Results& out) {
         out.Statistic(CrossEntropy(in[0], in.label));
       })},
      {"layer_norm", affine, layer_norm},
      {"group_norm", affine, layer_norm},
      {"batch_norm", affine, layer_norm},
      {"rms_norm",
       {{{kCoefficient, 1}}, eps},
       OnFloats([](const auto& in, Results& out) {
         const Normalized norm = RmsNorm(in[0], in[1], in.parameter);
         out.Elements(norm.y);
         out.Statistic(norm.inverse_deviation);
       })},
      {"softmax_backward", binary, OnFloats([](const auto& in, Results& out) {
         out.Elements(SoftmaxBackward(in[0], in[1]));
       })},
      {"log_softmax_backward", binary,
       OnFloats([](const auto& in, Results& out) {
         out.Elements(LogSoftmaxBackward(in[0], in[1]));
       })},
      {"entropy_backward",
       {.others = {{kRow}}},
       OnFloats([](const auto& in, Results& out) {
         out.Elements(EntropyBackward(in[0], in[1][0]));
       })},
      {"cross_entropy_backward",
       {.others = {{kLabels}, {kRow}},
        .parameters = ignored,
        .one_axis_or_all = true},
       OnFloats([](const auto& in, Results& out) {
         out.Elements(CrossEntropyBackward(in[0], in.label, in[2][0]));
       })},
      {"norm_backward",
       {{{kData}, {kCoefficient, 1}, {kRow}, {kRow, 0}, {kRow, 1}}, {1, 0}},
       OnFloats([](const auto& in, Results& out) {
         const NormGradients gradients =
             NormBackward(in[0], in[1], in[2], in[3][0], in[4][0], in[5][0],
                          in.parameter != 0);
         out.Elements(gradients.dx);
         out.Statistic(gradients.dot);
         out.Statistic(gradients.sum);
       })},
      {"norm_weight_backward",
       {.others = {{kData}, {kCoefficient}, {kCoefficient, 0}}},
       OnFloats([](const auto& in, Results& out) {
         const NormGradients gradients =
             NormWeightBackward(in[0], in[1], in[2], in[3]);
         out.Value(gradients.dot);
         out.Value(gradients.sum);
       })},
      {"logsumexp_backward",
       {.others = {{kRow, 1}}},
       OnFloats([](const auto& in, Results& out) {
         out.Elements(LogSumExpBackward(in[0], in[1][0]));
       })},
      {"soft_cross_entropy", soft, OnFloats([](const auto& in, Results& out) {
         out.Statistic(SoftCrossEntropy(in));
       })},
      {"soft_cross_entropy_backward", soft_backward,
       OnFloats([](const auto& in, Results& out) {
         out.Elements(SoftCrossEntropyBackward(in));
       })},
  };
}

const std::vector<Op>& Ops() {
  static const std::vector<Op> kOps = ListOps();
  return kOps;
}

const Op& FindOp(std::string_view name) {
  const auto op = std::ranges::find(Ops(), name, &Op::name);
  if (op == Ops().end()) LOG(FATAL) << "the oracle does not define " << name;
  return *op;
}

template <class T>
Outputs Evaluate(const Call& call, const Signature& signature, Apply<T> apply) {
  Results results(call);
  // Shows the outputs' types, even with no rows.
  apply({std::vector(1 + signature.others.size(), Row<T>(1))}, results);
  results.Clear();
  ForEachRow<T>(call, signature, [&](const Arguments<T>& row) {
    results.StartRow();
    apply(row, results);
  });
  return results.ToTensors();
}

}  // namespace

std::vector<std::string_view> OracleOps() {
  std::vector<std::string_view> names;
  for (const Op& op : Ops()) names.push_back(op.name);
  return names;
}

std::vector<std::optional<double>> MethodsOf(std::string_view op) {
  const Signature& signature = SignatureOf(op);
  std::vector<std::optional<double>> methods(1);
  if (signature.parameter_picks_method) {
    methods.insert(methods.end(), signature.parameters.begin() + 1,
                   signature.parameters.end());
  }
  return methods;
}

const Signature& SignatureOf(std::string_view op) {
  return FindOp(op).signature;
}

bool TakesFormat(std::string_view op, const Format& format) {
  const Definition& definition = FindOp(op).definition;
  if (format.is_complex()) return definition.takes_complex;
  return format.is_float() || definition.on_integers != nullptr;
}

bool IsDefined(const Method& method, const Shape& shape, const Axes& axes) {
  const Signature& signature = SignatureOf(method.op);
  const bool needs_elements =
      signature.needs_elements || method.parameter == -HUGE_VAL;
  return (!needs_elements || RowLength(shape, axes) > 0) &&
         (!signature.one_axis_or_all || axes.size() == 1 ||
          axes.size() == shape.size());
}

Outputs Oracle(const Call& call) {
  const auto& [name, signature, definition] = FindOp(call.op);
  const Format& format = call.format().part();
  if (format.is_integer()) {
    return Evaluate(call, signature, definition.on_integers);
  }
  return format == kFloat64 ? Evaluate(call, signature, definition.on_double)
                            : Evaluate(call, signature, definition.on_float);
}

}  // namespace treefold::test
