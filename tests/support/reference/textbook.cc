#include "tests/support/reference/textbook.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "absl/functional/function_ref.h"
#include "absl/log/log.h"

namespace treefold::test {
namespace {

using Real = long double;
using Term = absl::FunctionRef<Real(size_t i)>;
using Outcome = std::vector<Promises>;

// Its range also holds the square of any double.
static_assert(std::numeric_limits<Real>::digits >= 64);

// The contract's "about 1e-6" for float32, in epsilons.
constexpr int kSpreadAllowance = 8;

// A row is confident where log s is under ln(2) / 2, which is a little over
// this.
constexpr Real kConfidentLog = 0.346;

// The formulas for one row.
class Formulas {
 public:
  Formulas(const Format& accumulator, const Arguments<double>& in)
      : format_(accumulator),
        in_(in),
        size_(in[0].size()),
        n_(size_),
        depth_(static_cast<int>(std::bit_width(size_ - 1))),
        epsilon_(accumulator.Ulp(1)),
        least_(accumulator.Ulp(0)) {}

  Outcome OfNumbers(std::string_view op) const {
    const auto x = [&](size_t i) { return At(0, i); };
    const auto number = [&](size_t i) { return std::isnan(x(i)) ? 0 : x(i); };
    const auto square = [&](size_t i) { return x(i) * x(i); };
    const auto error = [&](size_t i) { return Square(x(i) - At(1, i)); };
    if (op == "sum" || op == "nansum") return {Total(number, 0)};
    if (op == "vecdot") {
      return {Total([&](size_t i) { return x(i) * At(1, i); }, 1)};
    }
    if (op == "mean" || op == "nanmean") {
      return {{Mean(number,
                    Sum([&](size_t i) { return std::isnan(x(i)) ? 0 : 1; }))}};
    }
    if (op == "prod") return {{Relative(Product(), std::ssize(in_[0]) / 2)}};
    if (op == "vector_norm" && in_.parameter == 1) {
      return {Total([&](size_t i) { return std::abs(x(i)); }, 0)};
    }
    if (op == "vector_norm") {
      return {{Relative(std::sqrt(Sum(square)), depth_ / 4 + 2)}};
    }
    if (op == "sum_of_squares")
      return {{Relative(Sum(square), depth_ / 2 + 1)}};
    if (op == "sum_squared_error") return {Total(error, 3)};
    if (op == "mean_squared_error") {
      return {{Relative(Sum(error) / n_, depth_ / 2 + 3)}};
    }
    if (op == "var_mean" || op == "std_mean") {
      const Real variance = Spread() / std::max<Real>(n_ - in_.parameter, 0);
      return {{Relative(op == "var_mean" ? variance : std::sqrt(variance),
                        kSpreadAllowance)},
              {Mean(x, n_)}};
    }
    if (op == "layer_norm") return LayerNorm();
    if (op == "rms_norm") return RmsNorm(Sum(square) / n_);
    return OfGradient(op);
  }

  Outcome OfLogits(std::string_view op) const {
    const Real max = std::ranges::max(in_[0]);
    if (!std::isfinite(max)) return {};
    std::vector<Real> p(size_);
    for (size_t i = 0; i < size_; ++i) p[i] = std::exp(At(0, i) - max);
    const size_t top = std::ranges::max_element(in_[0]) - in_[0].begin();
    const Real rest = Sum([&](size_t i) { return i == top ? 0 : p[i]; });
    const Real s = 1 + rest;
    for (Real& one : p) one /= s;
    const Real log_s = std::log1p(rest);
    const auto log_p = [&](size_t i) { return At(0, i) - max - log_s; };

    if (op == "sum_exp") return {{}, {Ratio(s)}};
    if (op == "logsumexp")
      return {{Logarithm(max + log_s, 4, std::abs(max) + log_s)}};
    if (op == "softmax") return {Each([&](size_t i) { return Ratio(p[i]); })};
    if (op == "log_softmax") {
      return {Each([&](size_t i) { return Logarithm(log_p(i), 4); })};
    }
    if (op == "logsumexp_backward") {
      return {
          Each([&](size_t i) { return Relative(p[i] * At(1), depth_ + 7); })};
    }
    if (op.starts_with("soft_")) return OfSoftTargets(op, log_p, log_s);
    if (op.starts_with("cross_entropy") && !in_.label.has_value()) return {};
    if (op == "cross_entropy") return {{Logarithm(-log_p(*in_.label), 4)}};
    if (op == "cross_entropy_backward") {
      return {Each([&](size_t i) {
        if (i == top && i == *in_.label && log_s < kConfidentLog) {
          return NearZero(-rest / s * At(2), rest / s * At(2));
        }
        const Real target = i == *in_.label ? 1 : 0;
        return Within((p[i] - target) * At(2), std::max(p[i], target) * At(2),
                      depth_ + 7);
      })};
    }
    const Real entropy =
        Sum([&](size_t i) { return p[i] == 0 ? 0 : -p[i] * log_p(i); });
    if (op == "entropy") return {{Logarithm(entropy, 8)}};
    return {Each([&](size_t i) {
      return Within(-p[i] * (log_p(i) + entropy) * At(1),
                    p[i] * (entropy - log_p(i)) * At(1), depth_ + 7);
    })};
  }

 private:
  static Real Square(Real x) { return x * x; }

  Real At(int input, size_t i = 0) const { return in_[input][i]; }

  // Kahan's, so that the error does not grow with the length.
  Real Sum(Term term) const {
    Real sum = 0;
    Real lost = 0;
    for (size_t i = 0; i < size_; ++i) {
      const Real next = term(i) - lost;
      const Real total = sum + next;
      lost = (total - sum) - next;
      sum = total;
    }
    return sum;
  }

  Real Size(Term term) const {
    return Sum([&](size_t i) { return std::abs(term(i)); });
  }

  Real Product() const {
    Real mantissa = 1;
    int64_t exponent = 0;
    for (const double x : in_[0]) {
      int own = 0;
      mantissa = std::frexp(mantissa * x, &own);
      exponent += own;
    }
    return std::scalbln(mantissa, exponent);
  }

  // Taking the first element from each leaves the mean its precision.
  Real Shifted(size_t i) const { return At(0, i) - At(0, 0); }
  Real ShiftedMean() const {
    return Sum([&](size_t i) { return Shifted(i); }) / n_;
  }
  Real Spread() const {
    const Real mean = ShiftedMean();
    return Sum([&](size_t i) { return Square(Shifted(i) - mean); });
  }

  Promises Each(absl::FunctionRef<Promise(size_t i)> promise) const {
    Promises promises(size_);
    for (size_t i = 0; i < size_; ++i) promises[i] = promise(i);
    return promises;
  }

  // In units of epsilon times `size`.
  Promise Within(Real exact, Real size, int64_t allowed) const {
    return {exact, std::max(std::abs(size) * epsilon_, least_), allowed};
  }

  Promise Relative(Real exact, int64_t allowed) const {
    return Within(exact, exact, allowed);
  }

  Promise Ratio(Real exact) const {
    return {exact, format_.Ulp(static_cast<double>(exact)), depth_ + 6};
  }

  // Of a confident row. Each of its terms may have underflowed, at a depth of
  // under 1,000.
  Promise NearZero(Real exact, Real size) const {
    return Within(exact, std::abs(size) + 1000 * n_ * least_ / epsilon_,
                  depth_ + 8);
  }

  // `parts` is the size of what was added up, if that may have cancelled.
  Promise Logarithm(Real exact, int allowed, Real parts = 0) const {
    const Real size = std::max(std::abs(exact), parts);
    if (size < kConfidentLog) return NearZero(exact, size);
    return {exact,
            format_.Ulp(std::max(1.0, std::abs(static_cast<double>(exact)))),
            allowed};
  }

  Outcome OfSoftTargets(std::string_view op, Term log_p, Real log_s) const {
    if (in_.has_labels && !in_.label.has_value()) return {};
    const auto at_label = [&](size_t i) { return in_.label == i ? At(4) : 0; };
    const auto mass = [&](size_t i) {
      return At(1, i) * At(2, i) + at_label(i);
    };
    const auto size = [&](size_t i) {
      return std::abs(At(1, i) * At(2, i)) + std::abs(at_label(i));
    };
    const Real total_size = Sum(size);
    if (op == "soft_cross_entropy") {
      const Real loss =
          Sum([&](size_t i) { return mass(i) == 0 ? 0 : -mass(i) * log_p(i); });
      const Real parts =
          Sum([&](size_t i) { return size(i) == 0 ? 0 : -size(i) * log_p(i); });
      return {
          {NearZero(loss, parts + (log_s < kConfidentLog ? 0 : total_size))}};
    }
    const Real total = Sum(mass);
    return {Each([&](size_t i) {
      const Real p = std::exp(log_p(i));
      return NearZero((p * total - mass(i)) * At(5),
                      (p * total_size + size(i)) * At(5));
    })};
  }

  // Each term has been rounded `roundings` times, and may then have
  // underflowed.
  Promises Total(Term term, int roundings) const {
    const Real size = Size(term);
    if (size > format_.largest()) return {};  // A partial sum may overflow.
    const Real underflow = roundings == 0 ? 0 : n_ * least_;
    return {{Sum(term), size * epsilon_ / 2 + underflow, depth_ + roundings}};
  }

  // Two more roundings: of the count, and of a quotient that may be subnormal.
  Promise Mean(Term term, Real count) const {
    return Within(Sum(term) / count, Size(term) / count / 2, depth_ + 2);
  }

  // z * weight + bias, where z is known to epsilon times `size`.
  Promise Affine(Real z, Real size, Real weight, Real bias) const {
    size = std::max({size, std::abs(z), least_ / epsilon_});
    return Within(z * weight + bias, size * std::abs(weight) + std::abs(bias),
                  kSpreadAllowance);
  }

  Outcome LayerNorm() const {
    const Real mean = ShiftedMean();
    const Real variance = Spread() / n_;
    const Real inverse = 1 / std::sqrt(variance + in_.parameter);
    const Real typical = std::sqrt(variance) * inverse;
    return {Each([&](size_t i) {
              return Affine((Shifted(i) - mean) * inverse, typical, At(1, i),
                            At(2, i));
            }),
            {Mean([&](size_t i) { return At(0, i); }, n_)},
            {Relative(inverse, kSpreadAllowance)},
            {Relative(variance, kSpreadAllowance)}};
  }

  Outcome RmsNorm(Real mean_square) const {
    const Real inverse = 1 / std::sqrt(mean_square + in_.parameter);
    return {Each([&](size_t i) {
              return Affine(At(0, i) * inverse, 0, At(1, i), 0);
            }),
            {Relative(inverse, kSpreadAllowance)}};
  }

  // Each is a difference, and is as accurate as its larger side.
  Outcome OfGradient(std::string_view op) const {
    const auto g = [&](size_t i) { return At(0, i); };
    if (op == "softmax_backward") {
      const auto gy = [&](size_t i) { return g(i) * At(1, i); };
      const Real dot = Sum(gy);
      const Real size = Size(gy);
      return {Each([&](size_t i) {
        return Within(At(1, i) * (g(i) - dot),
                      At(1, i) * (std::abs(g(i)) + size), depth_ / 2 + 2);
      })};
    }
    if (op == "log_softmax_backward") {
      const Real sum = Sum(g);
      const Real size = Size(g);
      return {Each([&](size_t i) {
        const Real p = std::exp(At(1, i));
        return Within(g(i) - p * sum, std::abs(g(i)) + p * size,
                      depth_ / 2 + 2);
      })};
    }
    if (op == "norm_weight_backward") {
      return {
          Total(
              [&](size_t i) { return g(i) * (At(1, i) - At(3, i)) * At(2, i); },
              3),
          Total(g, 0)};
    }
    if (op != "norm_backward") LOG(FATAL) << "the textbook has no " << op;
    return NormBackward();
  }

  Outcome NormBackward() const {
    const auto z = [&](size_t i) { return (At(1, i) - At(4)) * At(3); };
    const auto gw = [&](size_t i) { return At(0, i) * At(2, i); };
    const auto gwz = [&](size_t i) { return gw(i) * z(i); };
    const Real offset = in_.parameter == 0 ? 0 : Sum(gw) / n_;
    const Real slope = Sum(gwz) / n_;
    const Real offset_size = Size(gw) / n_;
    const Real slope_size = Size(gwz) / n_;
    const Real factor = At(3) * At(5);
    return {Each([&](size_t i) {
              return Within((gw(i) - offset - z(i) * slope) * factor,
                            (std::abs(gw(i)) + offset_size +
                             std::abs(z(i)) * slope_size) *
                                factor,
                            depth_ / 2 + 5);
            }),
            Total(gwz, 4), Total(gw, 1)};
  }

  const Format& format_;
  const Arguments<double>& in_;
  size_t size_;
  Real n_;
  int depth_;  // Of the tree.
  Real epsilon_;
  Real least_;  // Above 0.
};

}  // namespace

std::vector<Promises> Textbook(std::string_view op, const Format& accumulator,
                               const Arguments<double>& row) {
  const bool takes_logits = op.find("exp") != std::string_view::npos ||
                            op.ends_with("softmax") ||
                            op.find("entropy") != std::string_view::npos;
  const auto is_ordinary = [&](double x) {
    return std::isfinite(x) || (takes_logits && x < 0) ||
           (op.starts_with("nan") && std::isnan(x));
  };
  for (const Row<double>& input : row.inputs) {
    if (!std::ranges::all_of(input, is_ordinary)) return {};
  }
  const Formulas formulas(accumulator, row);
  return takes_logits ? formulas.OfLogits(op) : formulas.OfNumbers(op);
}

}  // namespace treefold::test
