#include "tests/support/reference/ops.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "absl/log/log.h"
#include "tests/support/reference/definitions/extremes.h"
#include "tests/support/reference/definitions/gradients.h"
#include "tests/support/reference/definitions/logits.h"
#include "tests/support/reference/definitions/spread.h"
#include "tests/support/reference/definitions/sums.h"

namespace treefold::test {
namespace {

constexpr double kInf = HUGE_VAL;

Definition OnFloats(auto f) { return {f, f, nullptr, false}; }
Definition OnFloatsAndComplex(auto f) { return {f, f, nullptr, true}; }
Definition OnReals(auto f) { return {f, f, f, false}; }
Definition OnAnyType(auto f) { return {f, f, f, true}; }

Bound Bounded(std::function<Outcome(const Textbook&)> formula) {
  return {std::move(formula)};
}
Bound ForLogits(const std::function<Outcome(const LogitTextbook&)>& formula) {
  return {[=](const Textbook& t) {
            return std::isfinite(t.Max(t.x())) ? formula(LogitTextbook(t))
                                               : Outcome();
          },
          Bound::Also::kMaskedLogits};
}
Bound SkippingNaN(Bound bound) {
  bound.also = Bound::Also::kNaNs;
  return bound;
}
Bound ForOrdinaryValues(Bound bound) {
  bound.is_for_ordinary_values = true;
  return bound;
}

// For an op that does not round: the value of each output.
Bound Exact(const std::vector<Real (*)(const Textbook&)>& outputs) {
  return {[=](const Textbook& t) {
    Outcome outcome;
    for (const auto& value : outputs) {
      outcome.push_back({Textbook::Exactly(value(t))});
    }
    return outcome;
  }};
}
Real Max(const Textbook& t) { return t.Max(t.x()); }
Real Min(const Textbook& t) {
  return -t.Max([&](size_t i) { return -t.At(0, i); });
}
Real ArgMax(const Textbook& t) { return t.ArgMax(t.x()); }
Real ArgMin(const Textbook& t) {
  return t.ArgMax([&](size_t i) { return -t.At(0, i); });
}
Real Nonzeros(const Textbook& t) { return t.in().CountNonzero(); }

Padding After(std::vector<double> values) {
  return {Padding::Place::kAfter, std::move(values)};
}
Padding BeforeOrAfter(std::vector<double> values) {
  return {Padding::Place::kBeforeOrAfter, std::move(values)};
}

std::vector<Reference> ListReferences() {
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
  const Padding no_padding = {Padding::Place::kNowhere};
  const Definition layer_norm = OnFloats([](const auto& in, Results& out) {
    const Normalized norm = LayerNorm(in[0], in[1], in[2], in.parameter);
    out.Elements(norm.y);
    out.Statistic(norm.mean);
    out.Statistic(norm.inverse_deviation);
    out.Statistic(norm.variance);
  });
  return {
      {.name = "sum",
       .definition = OnAnyType(
           [](const auto& in, Results& out) { out.Total(Tree(in[0])); }),
       .bound = Bounded(
           [](const Textbook& t) -> Outcome { return {t.Total(t.x(), 0)}; }),
       .padding = After({0})},
      {.name = "mean",
       .definition = OnFloatsAndComplex(
           [](const auto& in, Results& out) { out.Value(Mean(in[0])); }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {{t.Mean(t.x(), t.n())}};
       }),
       .padding = no_padding},
      {.name = "max",
       .signature = nonempty,
       .definition = OnReals([](const auto& in, Results& out) {
         out.Value(Best<Greater>(in[0]));
       }),
       .bound = Exact({Max}),
       .padding = After({-kInf})},
      {.name = "min",
       .signature = nonempty,
       .definition = OnReals(
           [](const auto& in, Results& out) { out.Value(Best<Less>(in[0])); }),
       .bound = Exact({Min}),
       .padding = After({kInf})},
      {.name = "argmax",
       .signature = indexed,
       .definition = OnReals([](const auto& in, Results& out) {
         out.Int64(ArgBest<Greater>(in[0]));
       }),
       .bound = Exact({ArgMax}),
       .padding = After({-kInf})},
      {.name = "argmin",
       .signature = indexed,
       .definition = OnReals([](const auto& in, Results& out) {
         out.Int64(ArgBest<Less>(in[0]));
       }),
       .bound = Exact({ArgMin}),
       .padding = After({kInf})},
      {.name = "max_with_index",
       .signature = indexed,
       .definition = OnReals([](const auto& in, Results& out) {
         out.Value(Best<Greater>(in[0]));
         out.Int64(ArgBest<Greater>(in[0]));
       }),
       .bound = Exact({Max, ArgMax}),
       .padding = After({-kInf})},
      {.name = "min_with_index",
       .signature = indexed,
       .definition = OnReals([](const auto& in, Results& out) {
         out.Value(Best<Less>(in[0]));
         out.Int64(ArgBest<Less>(in[0]));
       }),
       .bound = Exact({Min, ArgMin}),
       .padding = After({kInf})},
      {.name = "sum_exp",
       .definition = OnFloats([](const auto& in, Results& out) {
         const ExtendedSum sum(in[0]);
         out.Value(sum.max);
         out.Value(sum.s);
       }),
       .bound = ForLogits([](const LogitTextbook& t) -> Outcome {
         return {{Textbook::Exactly(t.max())}, {t.Ratio(t.s())}};
       }),
       .padding = BeforeOrAfter({-kInf})},
      {.name = "logsumexp",
       .definition = OnFloats(
           [](const auto& in, Results& out) { out.Value(LogSumExp(in[0])); }),
       .bound = ForLogits([](const LogitTextbook& t) -> Outcome {
         return {{t.Logarithm(t.max() + t.log_s(), 4,
                              std::abs(t.max()) + t.log_s())}};
       }),
       .padding = BeforeOrAfter({-kInf})},
      {.name = "softmax",
       .definition = OnFloats(
           [](const auto& in, Results& out) { out.Elements(Softmax(in[0])); }),
       .bound = ForLogits([](const LogitTextbook& t) -> Outcome {
         return {t.Each([&](size_t i) { return t.Ratio(t.p(i)); })};
       }),
       .padding = BeforeOrAfter({-kInf})},
      {.name = "log_softmax",
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Elements(LogSoftmax(in[0]));
       }),
       .bound = ForLogits([](const LogitTextbook& t) -> Outcome {
         return {t.Each([&](size_t i) { return t.Logarithm(t.log_p(i), 4); })};
       }),
       .padding = BeforeOrAfter({-kInf})},
      {.name = "prod",
       .definition = OnReals(
           [](const auto& in, Results& out) { out.Total(Product(in[0])); }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {{t.Relative(t.Product(), std::ssize(t.in()[0]) / 2)}};
       }),
       .padding = After({1}),
       .usual_values = &kFactors},
      {.name = "vecdot",
       .signature = binary,
       .definition = OnReals(
           [](const auto& in, Results& out) { out.Value(Dot(in[0], in[1])); }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {t.Total([&](size_t i) { return t.At(0, i) * t.At(1, i); }, 1)};
       }),
       .padding = After({0, 0})},
      {.name = "minmax",
       .signature = nonempty,
       .definition = OnReals([](const auto& in, Results& out) {
         out.Value(Best<Less>(in[0]));
         out.Value(Best<Greater>(in[0]));
       }),
       .bound = Exact({Min, Max}),
       .padding = no_padding},
      {.name = "any",
       .definition = OnReals([](const auto& in, Results& out) {
         out.Truth(in.CountNonzero() > 0);
       }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {{Textbook::Exactly(Nonzeros(t) > 0 ? 1 : 0)}};
       }),
       .padding = After({0}),
       .usual_values = &kTruths},
      {.name = "all",
       .definition = OnReals([](const auto& in, Results& out) {
         out.Truth(in.CountNonzero() == std::ssize(in[0]));
       }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {{Textbook::Exactly(Nonzeros(t) == t.n() ? 1 : 0)}};
       }),
       .padding = After({1}),
       .usual_values = &kTruths},
      {.name = "count_nonzero",
       .definition = OnReals(
           [](const auto& in, Results& out) { out.Int64(in.CountNonzero()); }),
       .bound = Exact({Nonzeros}),
       .padding = After({0}),
       .usual_values = &kTruths},
      {.name = "nansum",
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Value(Tree(ZeroForNaN(in[0])));
       }),
       .bound = SkippingNaN(Bounded([](const Textbook& t) -> Outcome {
         const auto number = [&](size_t i) {
           return std::isnan(t.At(0, i)) ? 0 : t.At(0, i);
         };
         return {t.Total(number, 0)};
       })),
       .padding = After({kNaN<double>}),
       .usual_values = &kWithGaps},
      {.name = "nanmean",
       .definition = OnFloats(
           [](const auto& in, Results& out) { out.Value(NanMean(in[0])); }),
       .bound = SkippingNaN(Bounded([](const Textbook& t) -> Outcome {
         const auto number = [&](size_t i) {
           return std::isnan(t.At(0, i)) ? 0 : t.At(0, i);
         };
         const Real count =
             t.Sum([&](size_t i) { return std::isnan(t.At(0, i)) ? 0 : 1; });
         return {{t.Mean(number, count)}};
       })),
       .padding = After({kNaN<double>}),
       .usual_values = &kWithGaps},
      {.name = "nanmax",
       .signature = nonempty,
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Value(NanBest<Greater>(in[0]));
       }),
       .bound = SkippingNaN(Exact({Max})),
       .padding = After({kNaN<double>}),
       .usual_values = &kWithGaps},
      {.name = "nanmin",
       .signature = nonempty,
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Value(NanBest<Less>(in[0]));
       }),
       .bound = SkippingNaN(Exact({Min})),
       .padding = After({kNaN<double>}),
       .usual_values = &kWithGaps},
      {.name = "nanargmax",
       .signature = indexed,
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Int64(NanArgBest<Greater>(in[0]));
       }),
       .bound = SkippingNaN(Exact({ArgMax})),
       .padding = After({kNaN<double>}),
       .usual_values = &kWithGaps},
      {.name = "nanargmin",
       .signature = indexed,
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Int64(NanArgBest<Less>(in[0]));
       }),
       .bound = SkippingNaN(Exact({ArgMin})),
       .padding = After({kNaN<double>}),
       .usual_values = &kWithGaps},
      {.name = "var",
       .signature = corrected,
       .definition = OnFloats([](const auto& in, Results& out) {
         const Deviations d(in[0]);
         out.Value(d.Square(d.Variance(in.parameter)));
       }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {{t.Relative(t.Variance(t.in().parameter),
                             Textbook::kSpreadAllowance)}};
       }),
       .padding = no_padding},
      {.name = "std",
       .signature = corrected,
       .definition = OnFloats([](const auto& in, Results& out) {
         const Deviations d(in[0]);
         out.Value(d.Root(d.Variance(in.parameter)));
       }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {{t.Relative(std::sqrt(t.Variance(t.in().parameter)),
                             Textbook::kSpreadAllowance)}};
       }),
       .padding = no_padding},
      {.name = "var_mean",
       .signature = corrected,
       .definition = OnFloats([](const auto& in, Results& out) {
         const Deviations d(in[0]);
         out.Value(d.Square(d.Variance(in.parameter)));
         out.Value(d.mean);
       }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {{t.Relative(t.Variance(t.in().parameter),
                             Textbook::kSpreadAllowance)},
                 {t.Mean(t.x(), t.n())}};
       }),
       .padding = no_padding},
      {.name = "std_mean",
       .signature = corrected,
       .definition = OnFloats([](const auto& in, Results& out) {
         const Deviations d(in[0]);
         out.Value(d.Root(d.Variance(in.parameter)));
         out.Value(d.mean);
       }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {{t.Relative(std::sqrt(t.Variance(t.in().parameter)),
                             Textbook::kSpreadAllowance)},
                 {t.Mean(t.x(), t.n())}};
       }),
       .padding = no_padding},
      {.name = "vector_norm",
       .signature = {.parameters = {2, 0, 1, HUGE_VAL, -HUGE_VAL},
                     .parameter_picks_method = true},
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Value(VectorNorm(in[0], in.parameter));
       }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         const double order = t.in().parameter;
         const auto size = [&](size_t i) { return std::abs(t.At(0, i)); };
         if (order == 1) return {t.Total(size, 0)};
         if (order == 2) {
           return {
               {t.Relative(std::sqrt(t.Sum(t.squares())), t.depth() / 4 + 2)}};
         }
         if (order == 0) return {{Textbook::Exactly(Nonzeros(t))}};
         if (order == kInf) return {{Textbook::Exactly(t.Max(size))}};
         return {
             {Textbook::Exactly(-t.Max([&](size_t i) { return -size(i); }))}};
       }),
       .padding = {Padding::Place::kAfter, {0}, {{-kInf, {kInf}}}}},
      {.name = "sum_of_squares",
       .definition = OnFloats([](const auto& in, Results& out) {
         const Squares squares(in[0]);
         out.Value(squares.Square(squares.sum));
       }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {{t.Relative(t.Sum(t.squares()), t.depth() / 2 + 1)}};
       }),
       .padding = After({0})},
      {.name = "sum_squared_error",
       .signature = binary,
       .definition = OnFloats([](const auto& in, Results& out) {
         const Squares squares = SquaredErrors(in[0], in[1]);
         out.Value(squares.Square(squares.sum));
       }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {t.Total(t.squared_errors(), 3)};
       }),
       .padding = After({0, 0})},
      {.name = "mean_squared_error",
       .signature = binary,
       .definition = OnFloats([](const auto& in, Results& out) {
         const Squares squares = SquaredErrors(in[0], in[1]);
         out.Value(squares.Square(squares.sum / Count(in[0])));
       }),
       .bound = Bounded([](const Textbook& t) -> Outcome {
         return {{t.Relative(t.Sum(t.squared_errors()) / t.n(),
                             t.depth() / 2 + 3)}};
       }),
       .padding = no_padding},
      {.name = "entropy",
       .definition = OnFloats(
           [](const auto& in, Results& out) { out.Statistic(Entropy(in[0])); }),
       .bound = ForLogits([](const LogitTextbook& t) -> Outcome {
         return {{t.Logarithm(t.Entropy(), 8)}};
       }),
       .padding = BeforeOrAfter({-kInf})},
      {.name = "cross_entropy",
       .signature = {.others = {{kLabels}},
                     .parameters = ignored,
                     .one_axis_or_all = true},
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Statistic(CrossEntropy(in[0], in.label));
       }),
       .bound = ForLogits([](const LogitTextbook& t) -> Outcome {
         if (!t.in().label.has_value()) return {};
         return {{t.Logarithm(-t.log_p(*t.in().label), 4)}};
       }),
       .padding = BeforeOrAfter({-kInf})},
      {.name = "layer_norm",
       .signature = affine,
       .definition = layer_norm,
       .bound = Bounded(&Textbook::LayerNorm),
       .padding = no_padding},
      {.name = "group_norm",
       .signature = affine,
       .definition = layer_norm,
       .bound = Bounded(&Textbook::LayerNorm),
       .padding = no_padding},
      {.name = "batch_norm",
       .signature = affine,
       .definition = layer_norm,
       .bound = Bounded(&Textbook::LayerNorm),
       .padding = no_padding},
      {.name = "rms_norm",
       .signature = {{{kCoefficient, 1}}, eps},
       .definition = OnFloats([](const auto& in, Results& out) {
         const Normalized norm = RmsNorm(in[0], in[1], in.parameter);
         out.Elements(norm.y);
         out.Statistic(norm.inverse_deviation);
       }),
       .bound = Bounded(&Textbook::RmsNorm),
       .padding = no_padding},
      {.name = "softmax_backward",
       .signature = binary,
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Elements(SoftmaxBackward(in[0], in[1]));
       }),
       .bound = ForOrdinaryValues(Bounded([](const Textbook& t) -> Outcome {
         const auto gy = [&](size_t i) { return t.At(0, i) * t.At(1, i); };
         const Real dot = t.Sum(gy);
         const Real size = t.SumOfAbs(gy);
         return {t.Each([&](size_t i) {
           const Real g = t.At(0, i);
           const Real y = t.At(1, i);
           return t.Within(y * (g - dot), y * (std::abs(g) + size),
                           t.depth() / 2 + 2);
         })};
       })),
       .padding = BeforeOrAfter({-3, 0})},
      {.name = "log_softmax_backward",
       .signature = binary,
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Elements(LogSoftmaxBackward(in[0], in[1]));
       }),
       .bound = ForOrdinaryValues(Bounded([](const Textbook& t) -> Outcome {
         const Real sum = t.Sum(t.x());
         const Real size = t.SumOfAbs(t.x());
         return {t.Each([&](size_t i) {
           const Real g = t.At(0, i);
           const Real p = std::exp(t.At(1, i));
           return t.Within(g - p * sum, std::abs(g) + p * size,
                           t.depth() / 2 + 2);
         })};
       })),
       .padding = BeforeOrAfter({0, -kInf})},
      {.name = "entropy_backward",
       .signature = {.others = {{kRow}}},
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Elements(EntropyBackward(in[0], in[1][0]));
       }),
       .bound =
           ForOrdinaryValues(ForLogits([](const LogitTextbook& t) -> Outcome {
             const Real entropy = t.Entropy();
             return {t.Each([&](size_t i) {
               const Real factor = t.p(i) * t.At(1);
               return t.Within(-factor * (t.log_p(i) + entropy),
                               factor * (entropy - t.log_p(i)), t.depth() + 7);
             })};
           })),
       .padding = BeforeOrAfter({-kInf})},
      {.name = "cross_entropy_backward",
       .signature = {.others = {{kLabels}, {kRow}},
                     .parameters = ignored,
                     .one_axis_or_all = true},
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Elements(CrossEntropyBackward(in[0], in.label, in[2][0]));
       }),
       .bound =
           ForOrdinaryValues(ForLogits(&LogitTextbook::CrossEntropyBackward)),
       .padding = BeforeOrAfter({-kInf})},
      {.name = "norm_backward",
       .signature = {{{kData}, {kCoefficient, 1}, {kRow}, {kRow, 0}, {kRow, 1}},
                     {1, 0}},
       .definition = OnFloats([](const auto& in, Results& out) {
         const NormGradients gradients =
             NormBackward(in[0], in[1], in[2], in[3][0], in[4][0], in[5][0],
                          in.parameter != 0);
         out.Elements(gradients.dx);
         out.Statistic(gradients.dot);
         out.Statistic(gradients.sum);
       }),
       .bound = ForOrdinaryValues(Bounded(&Textbook::NormBackward)),
       .padding = no_padding},
      {.name = "norm_weight_backward",
       .signature = {.others = {{kData}, {kCoefficient}, {kCoefficient, 0}}},
       .definition = OnFloats([](const auto& in, Results& out) {
         const NormGradients gradients =
             NormWeightBackward(in[0], in[1], in[2], in[3]);
         out.Value(gradients.dot);
         out.Value(gradients.sum);
       }),
       .bound = ForOrdinaryValues(Bounded([](const Textbook& t) -> Outcome {
         const auto gz = [&](size_t i) {
           return t.At(0, i) * (t.At(1, i) - t.At(3, i)) * t.At(2, i);
         };
         return {t.Total(gz, 3), t.Total(t.x(), 0)};
       })),
       .padding = After({0, 3, 2, 1})},
      {.name = "logsumexp_backward",
       .signature = {.others = {{kRow, 1}}},
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Elements(LogSumExpBackward(in[0], in[1][0]));
       }),
       .bound =
           ForOrdinaryValues(ForLogits([](const LogitTextbook& t) -> Outcome {
             return {t.Each([&](size_t i) {
               return t.Relative(t.p(i) * t.At(1), t.depth() + 7);
             })};
           })),
       .padding = BeforeOrAfter({-kInf})},
      {.name = "soft_cross_entropy",
       .signature = soft,
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Statistic(SoftCrossEntropy(in));
       }),
       .bound = ForOrdinaryValues(ForLogits(&LogitTextbook::SoftCrossEntropy)),
       .padding = BeforeOrAfter({-kInf, 0, 2})},
      {.name = "soft_cross_entropy_backward",
       .signature = soft_backward,
       .definition = OnFloats([](const auto& in, Results& out) {
         out.Elements(SoftCrossEntropyBackward(in));
       }),
       .bound = ForOrdinaryValues(
           ForLogits(&LogitTextbook::SoftCrossEntropyBackward)),
       .padding = BeforeOrAfter({-kInf, 0, 2})},
  };
}

}  // namespace

std::span<const Reference> References() {
  static const std::vector<Reference> kReferences = ListReferences();
  return kReferences;
}

const Reference& ReferenceOf(std::string_view op) {
  const auto found = std::ranges::find(References(), op, &Reference::name);
  if (found == References().end())
    LOG(FATAL) << "ops.cc has no entry for " << op;
  return *found;
}

}  // namespace treefold::test
