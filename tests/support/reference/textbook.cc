#include "tests/support/reference/textbook.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace treefold::test {
namespace {

// Its range also holds the square of any double.
static_assert(std::numeric_limits<Real>::digits >= 64);

// A row is confident where log s is under ln(2) / 2, which is a little over
// this.
constexpr Real kConfidentLog = 0.346;

}  // namespace

Textbook::Textbook(const Format& accumulator, const Arguments<double>& in)
    : format_(accumulator),
      in_(in),
      size_(in[0].size()),
      depth_(static_cast<int>(std::bit_width(size_ - 1))),
      epsilon_(accumulator.Ulp(1)),
      least_(accumulator.Ulp(0)) {}

// Kahan's, so that the error does not grow with the length.
Real Textbook::Sum(Term term) const {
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

Real Textbook::SumOfAbs(Term term) const {
  return Sum([&](size_t i) { return std::abs(term(i)); });
}

Real Textbook::Product() const {
  Real mantissa = 1;
  int64_t exponent = 0;
  for (const double x : in_[0]) {
    int own = 0;
    mantissa = std::frexp(mantissa * x, &own);
    exponent += own;
  }
  return std::scalbln(mantissa, exponent);
}

Real Textbook::ShiftedMean() const {
  return Sum([&](size_t i) { return Shifted(i); }) / n();
}

Real Textbook::Variance(Real correction) const {
  const Real mean = ShiftedMean();
  return Sum([&](size_t i) {
           return (Shifted(i) - mean) * (Shifted(i) - mean);
         }) /
         std::max<Real>(n() - correction, 0);
}

int64_t Textbook::ArgMax(Term term) const {
  int64_t best = -1;
  for (int64_t i = 0; i < std::ssize(in_[0]); ++i) {
    if (best < 0 ? !std::isnan(term(i)) : term(i) > term(best)) best = i;
  }
  return best;
}

Real Textbook::Max(Term term) const {
  return term(std::max<int64_t>(ArgMax(term), 0));
}

Promise Textbook::Within(Real exact, Real size, int64_t allowed) const {
  return {exact, std::max(std::abs(size) * epsilon_, least_), allowed};
}

Promise Textbook::Relative(Real exact, int64_t allowed) const {
  return Within(exact, exact, allowed);
}

Promise Textbook::Ulps(Real exact, Real at, int64_t allowed) const {
  return {exact, format_.Ulp(static_cast<double>(at)), allowed};
}

// Each term may have underflowed, and is under 1,000 below the maximum.
Promise Textbook::NearZero(Real exact, Real size) const {
  Promise promise = Within(
      exact, std::abs(size) + 1000 * n() * least_ / epsilon_, depth_ + 8);
  promise.is_near_zero = true;
  return promise;
}

Promises Textbook::Total(Term term, int roundings) const {
  const Real size = SumOfAbs(term);
  if (size > format_.largest()) return {};  // A partial sum may overflow.
  const Real underflow = roundings == 0 ? 0 : n() * least_;
  return {{Sum(term), size * epsilon_ / 2 + underflow, depth_ + roundings}};
}

// Two more roundings: of the count, and of a quotient that may be subnormal.
Promise Textbook::Mean(Term term, Real count) const {
  return Within(Sum(term) / count, SumOfAbs(term) / count / 2, depth_ + 2);
}

Promises Textbook::Each(absl::FunctionRef<Promise(size_t i)> promise) const {
  Promises promises(size_);
  for (size_t i = 0; i < size_; ++i) promises[i] = promise(i);
  return promises;
}

Promise Textbook::Affine(Real z, Real size, Real weight, Real bias) const {
  size = std::max({size, std::abs(z), least_ / epsilon_});
  return Within(z * weight + bias, size * std::abs(weight) + std::abs(bias),
                kSpreadAllowance);
}

Outcome Textbook::LayerNorm() const {
  const Real mean = ShiftedMean();
  const Real variance = Variance(0);
  const Real inverse = 1 / std::sqrt(variance + in_.parameter);
  const Real typical = std::sqrt(variance) * inverse;
  return {Each([&](size_t i) {
            return Affine((Shifted(i) - mean) * inverse, typical, At(1, i),
                          At(2, i));
          }),
          {Mean(x(), n())},
          {Relative(inverse, kSpreadAllowance)},
          {Relative(variance, kSpreadAllowance)}};
}

Outcome Textbook::RmsNorm() const {
  const Real inverse = 1 / std::sqrt(Sum(squares()) / n() + in_.parameter);
  return {Each([&](size_t i) {
            return Affine(At(0, i) * inverse, 0, At(1, i), 0);
          }),
          {Relative(inverse, kSpreadAllowance)}};
}

Outcome Textbook::NormBackward() const {
  const auto z = [&](size_t i) { return (At(1, i) - At(4)) * At(3); };
  const auto gw = [&](size_t i) { return At(0, i) * At(2, i); };
  const auto gwz = [&](size_t i) { return gw(i) * z(i); };
  const Real offset = in_.parameter == 0 ? 0 : Sum(gw) / n();
  const Real slope = Sum(gwz) / n();
  const Real offset_size = SumOfAbs(gw) / n();
  const Real slope_size = SumOfAbs(gwz) / n();
  const Real factor = At(3) * At(5);
  return {Each([&](size_t i) {
            return Within(
                (gw(i) - offset - z(i) * slope) * factor,
                (std::abs(gw(i)) + offset_size + std::abs(z(i)) * slope_size) *
                    factor,
                depth_ / 2 + 5);
          }),
          Total(gwz, 4), Total(gw, 1)};
}

LogitTextbook::LogitTextbook(const Textbook& row)
    : Textbook(row), top_(ArgMax(x())), p_(in()[0].size()) {
  for (size_t i = 0; i < p_.size(); ++i) p_[i] = std::exp(At(0, i) - max());
  rest_ = Sum([&](size_t i) { return i == top_ ? 0 : p_[i]; });
  for (Real& one : p_) one /= s();
  log_s_ = std::log1p(rest_);
}

bool LogitTextbook::IsConfident() const { return log_s_ < kConfidentLog; }

Real LogitTextbook::Entropy() const {
  return Sum([&](size_t i) { return p(i) == 0 ? 0 : -p(i) * log_p(i); });
}

Promise LogitTextbook::Logarithm(Real exact, int allowed, Real parts) const {
  const Real size = std::max(std::abs(exact), parts);
  if (size < kConfidentLog) return NearZero(exact, size);
  return Ulps(exact, std::max<Real>(1, std::abs(exact)), allowed);
}

Outcome LogitTextbook::CrossEntropyBackward() const {
  if (!in().label.has_value()) return {};
  return {Each([&](size_t i) {
    if (i == top_ && in().label == i && IsConfident()) {
      return NearZero(-rest_ / s() * At(2), rest_ / s() * At(2));
    }
    const Real target = in().label == i ? 1 : 0;
    return Within((p(i) - target) * At(2), std::max(p(i), target) * At(2),
                  depth() + 7);
  })};
}

Real LogitTextbook::Mass(size_t i) const {
  return At(1, i) * At(2, i) + (in().label == i ? At(4) : 0);
}

Real LogitTextbook::MassSize(size_t i) const {
  return std::abs(At(1, i) * At(2, i)) +
         (in().label == i ? std::abs(At(4)) : 0);
}

Outcome LogitTextbook::SoftCrossEntropy() const {
  if (in().has_labels && !in().label.has_value()) return {};
  const auto loss = [&](Term mass) {
    return Sum(
        [&](size_t i) { return mass(i) == 0 ? 0 : -mass(i) * log_p(i); });
  };
  const auto size = [&](size_t i) { return MassSize(i); };
  return {{NearZero(loss([&](size_t i) { return Mass(i); }),
                    loss(size) + (IsConfident() ? 0 : Sum(size)))}};
}

Outcome LogitTextbook::SoftCrossEntropyBackward() const {
  if (in().has_labels && !in().label.has_value()) return {};
  const Real total = Sum([&](size_t i) { return Mass(i); });
  const Real total_size = Sum([&](size_t i) { return MassSize(i); });
  return {Each([&](size_t i) {
    return NearZero((p(i) * total - Mass(i)) * At(5),
                    (p(i) * total_size + MassSize(i)) * At(5));
  })};
}

}  // namespace treefold::test
