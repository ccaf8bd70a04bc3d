// The usual formulas in long double, and how far from them the contract lets a
// result be. Each op's own formula is in its entry in ops.cc.

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_TEXTBOOK_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_TEXTBOOK_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tests/support/data/formats.h"
#include "tests/support/reference/arguments.h"

namespace treefold::test {

using Real = long double;

// Before it is rounded to the output's type, a result is within
// `allowed * unit` of `exact`. Nothing is promised if `exact` is NaN.
struct Promise {
  Real exact;
  Real unit;
  int64_t allowed;
  bool is_near_zero = false;  // The bound is that of a confident row.
};

// One row's share of an output. Empty where the contract promises nothing.
using Promises = std::vector<Promise>;

// For each of an op's outputs, or else empty.
using Outcome = std::vector<Promises>;

// One row's inputs, and the formulas and bounds that ops have in common.
class Textbook {
 public:
  using Term = absl::FunctionRef<Real(size_t i)>;

  // A relative error of about 1e-6 in float32, in epsilons.
  static constexpr int kSpreadAllowance = 8;

  Textbook(const Format& accumulator, const Arguments<double>& in);

  const Arguments<double>& in() const { return in_; }
  Real At(int input, size_t i = 0) const { return in_[input][i]; }
  Real n() const { return static_cast<Real>(size_); }
  int depth() const { return depth_; }  // Of the tree.

  // Terms, for the functions below.
  auto x() const {
    return [this](size_t i) { return At(0, i); };
  }
  auto squares() const {
    return [this](size_t i) { return At(0, i) * At(0, i); };
  }
  auto squared_errors() const {
    return [this](size_t i) {
      const Real error = At(0, i) - At(1, i);
      return error * error;
    };
  }

  // Exact values.
  Real Sum(Term term) const;
  Real SumOfAbs(Term term) const;
  Real Product() const;
  Real Variance(Real correction) const;
  // The position of the first greatest term that is not NaN, or else -1.
  int64_t ArgMax(Term term) const;
  // NaN if every term is.
  Real Max(Term term) const;

  // Bounds.
  static Promise Exactly(Real exact) { return {exact, 1, 0}; }
  // In units of epsilon times `size`.
  Promise Within(Real exact, Real size, int64_t allowed) const;
  Promise Relative(Real exact, int64_t allowed) const;
  // In units in the last place of `at`.
  Promise Ulps(Real exact, Real at, int64_t allowed) const;
  // Of a result that a confident row makes small. The error is relative to
  // `size`.
  Promise NearZero(Real exact, Real size) const;
  // A sum on the tree, of terms that have each been rounded `roundings` times.
  Promises Total(Term term, int roundings) const;
  Promise Mean(Term term, Real count) const;
  Promises Each(absl::FunctionRef<Promise(size_t i)> promise) const;

  // Whole ops.
  Outcome LayerNorm() const;
  Outcome RmsNorm() const;
  Outcome NormBackward() const;

 private:
  // x[i] - x[0], whose mean keeps its precision however far x is from 0.
  Real Shifted(size_t i) const { return At(0, i) - At(0, 0); }
  Real ShiftedMean() const;
  // z * weight + bias, where z is known to epsilon times `size`.
  Promise Affine(Real z, Real size, Real weight, Real bias) const;

  const Format& format_;
  const Arguments<double>& in_;
  size_t size_;
  int depth_;
  Real epsilon_;
  Real least_;  // Above 0.
};

// The same for a row of logits, whose maximum must be finite.
class LogitTextbook : public Textbook {
 public:
  explicit LogitTextbook(const Textbook& row);

  Real max() const { return At(0, top_); }
  Real s() const { return 1 + rest_; }  // The sum of exp(x - max).
  Real log_s() const { return log_s_; }
  Real p(size_t i) const { return p_[i]; }
  Real log_p(size_t i) const { return At(0, i) - max() - log_s_; }
  Real Entropy() const;

  // Of a sum of terms, or of a term over that sum.
  Promise Ratio(Real exact) const { return Ulps(exact, exact, depth() + 6); }
  // `parts` is the size of what was added up, if that may have cancelled.
  Promise Logarithm(Real exact, int allowed, Real parts = 0) const;

  // Whole ops.
  Outcome CrossEntropyBackward() const;
  Outcome SoftCrossEntropy() const;
  Outcome SoftCrossEntropyBackward() const;

 private:
  bool IsConfident() const;
  // The soft cross-entropy's q, and the size of the terms that make it.
  Real Mass(size_t i) const;
  Real MassSize(size_t i) const;

  size_t top_;
  std::vector<Real> p_;
  Real rest_;  // s - 1.
  Real log_s_;
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_TEXTBOOK_H_
