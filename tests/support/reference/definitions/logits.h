// Softmax and its kin, and the gradients that are taken from logits.

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_LOGITS_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_LOGITS_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <optional>

#include "tests/support/reference/arguments.h"
#include "tests/support/reference/definitions/exp_log.h"
#include "tests/support/reference/definitions/extremes.h"
#include "tests/support/reference/definitions/sums.h"

namespace treefold::test::definition {

// Logits this far under the maximum are masked.
inline constexpr float kMaskedDepth = 8192;

// The position of the first element that is not masked, or else 0.
inline size_t Lead(size_t length, const auto& is_masked) {
  for (size_t i = 0; i < length; ++i) {
    if (!is_masked(i)) return i;
  }
  return 0;
}

template <class T>
T TreeFrom(size_t lead, const Row<T>& x) {
  return Tree(Row<T>(x.begin() + static_cast<ptrdiff_t>(lead), x.end()));
}

template <class T>
struct ExtendedSum {
  using C = Constants<T>;

  // An element that has some of `masses` is never masked.
  explicit ExtendedSum(const Row<T>& x, const Row<T>& masses = {})
      : max(x.empty() ? -kInfinity<T> : Best<std::greater<>>(x)),
        s(max < 0 ? 0 : max) {
    if (!std::isfinite(max)) return;
    lead = Lead(x.size(), [&](size_t i) {
      return max - x[i] >= kMaskedDepth && (masses.empty() || masses[i] == 0);
    });
    const T offset = std::abs(max) >= C::kSubtractFrom ? max : 0;
    const T top = max - offset;
    const T top_n = SplitExp(top).n;
    const auto term = [&](T value) -> T {
      if (value - offset < top - C::kDepth) return 0;
      const SplitExp e(value - offset);
      return std::ldexp(e.p, static_cast<int>(e.n - top_n) + C::kScale);
    };
    terms.resize(x.size());
    std::ranges::transform(x, terms.begin(), term);
    total = TreeFrom(lead, terms);
    lesser = TreeFrom(
        lead, Each(x, [&](size_t i) { return x[i] < max ? terms[i] : 0; }));
    top_term = term(max);
    s = total / top_term;
  }

  T PlusLogS(T addend) const {
    return std::isfinite(max) ? PlusLog(addend, total, top_term, lesser)
                              : kNaN<T>;
  }
  T LogS() const { return PlusLogS(0); }

  // Whether this is the one element that has most of the sum.
  bool IsConfident(T x) const { return x == max && NearestLog2(s) == 0; }

  T Depth(T weight, T x) const { return weight == 0 ? 0 : weight * (max - x); }

  // Each weight, times how far its element is under the maximum.
  Row<T> Depths(const Row<T>& weights, const Row<T>& x) const {
    return Each(weights, [&](size_t i) { return Depth(weights[i], x[i]); });
  }

  T max;
  T s;
  size_t lead = 0;  // The rest are set only if the maximum is finite.
  Row<T> terms;
  T total = 0;
  T lesser = 0;
  T top_term = 0;
};

template <class T>
T LogSumExp(const Row<T>& x) {
  const ExtendedSum sum(x);
  return std::isfinite(sum.max) ? sum.PlusLogS(sum.max) : sum.max;
}

// A true quotient, except that a subnormal one may break a tie either way.
template <class T>
T Quotient(T a, T b) {
  if (a / b >= std::numeric_limits<T>::min()) return a / b;
  const T guess = a * (1 / b);
  return std::fma(std::fma(-guess, b, a), 1 / b, guess);
}

template <class T>
Row<T> Softmax(const Row<T>& x) {
  ExtendedSum sum(x);
  if (!std::isfinite(sum.max)) return Row<T>(x.size(), kNaN<T>);
  for (T& term : sum.terms) term = Quotient(term, sum.total);
  return sum.terms;
}

template <class T>
Row<T> LogSoftmax(const Row<T>& x) {
  const ExtendedSum sum(x);
  const T log_s = sum.LogS();
  return Each(x, [&](size_t i) { return (x[i] - sum.max) - log_s; });
}

template <class T>
T Entropy(const Row<T>& x) {
  const ExtendedSum sum(x);
  return sum.LogS() + TreeFrom(sum.lead, sum.Depths(sum.terms, x)) / sum.total;
}

template <class T>
Row<T> EntropyBackward(const Row<T>& x, T gradient) {
  const ExtendedSum sum(x);
  if (!std::isfinite(sum.max)) return Row<T>(x.size(), kNaN<T>);
  const Row<T> depths = sum.Depths(sum.terms, x);
  const T mean_depth = TreeFrom(sum.lead, depths) / sum.total;
  return Each(x, [&](size_t i) {
    return std::fma(sum.terms[i], -mean_depth, depths[i]) * (1 / sum.total) *
           gradient;
  });
}

// A label out of range gives NaN, where it is not an error.
template <class T>
T AtLabel(const Row<T>& x, Integer label) {
  return 0 <= label && label < std::ssize(x) ? x[label] : kNaN<T>;
}

template <class T>
T CrossEntropy(const Row<T>& x, std::optional<Integer> label) {
  if (!label.has_value()) return 0;
  const ExtendedSum sum(x);
  return sum.LogS() - (AtLabel(x, *label) - sum.max);
}

template <class T>
Row<T> CrossEntropyBackward(const Row<T>& x, std::optional<Integer> label,
                            T gradient) {
  if (!label.has_value()) return Row<T>(x.size(), 0);
  if (std::isnan(AtLabel(x, *label))) return Row<T>(x.size(), kNaN<T>);
  if (gradient == 0) return Row<T>(x.size(), 0);
  const ExtendedSum sum(x);
  if (!std::isfinite(sum.max)) return Row<T>(x.size(), kNaN<T>);
  Row<T> p = Softmax(x);
  p[*label] =
      sum.IsConfident(x[*label]) ? 0 - sum.lesser / sum.total : p[*label] - 1;
  return Each(p, [&](size_t i) { return p[i] * gradient; });
}

template <class T>
Row<T> LogSumExpBackward(const Row<T>& x, T gradient) {
  const Row<T> p = Softmax(x);
  return Each(p, [&](size_t i) { return gradient == 0 ? 0 : p[i] * gradient; });
}

// What the soft cross-entropy and its gradient share, for inputs x, target,
// weight, labels and label_mass.
template <class T>
struct SoftTargets {
  explicit SoftTargets(const Arguments<T>& in)
      : masses(Each(in[0], [&](size_t i) { return in[1][i] * in[2][i]; })),
        sum(in[0], masses),
        is_ignored(in.has_labels && !in.label.has_value()),
        at_label(in.label.has_value() ? AtLabel(in[0], *in.label) : 0),
        label_mass(in.label.has_value() ? in[4][0] : 0),
        total_mass(TreeFrom(sum.lead, masses) + label_mass) {}

  Row<T> masses;
  ExtendedSum<T> sum;
  bool is_ignored;
  T at_label;
  T label_mass;
  T total_mass;
};

template <class T>
T SoftCrossEntropy(const Arguments<T>& in) {
  const auto [masses, sum, is_ignored, at_label, label_mass, total_mass] =
      SoftTargets(in);
  if (is_ignored) return 0;
  if (std::isnan(at_label)) return kNaN<T>;
  return 0 + std::fma(total_mass, sum.LogS(),
                      TreeFrom(sum.lead, sum.Depths(masses, in[0])) +
                          sum.Depth(label_mass, at_label));
}

template <class T>
Row<T> SoftCrossEntropyBackward(const Arguments<T>& in) {
  const Row<T>& x = in[0];
  const T gradient = in[5][0];
  const SoftTargets soft(in);
  const ExtendedSum<T>& sum = soft.sum;
  if (soft.is_ignored) return Row<T>(x.size(), 0);
  if (std::isnan(soft.at_label)) return Row<T>(x.size(), kNaN<T>);
  if (gradient == 0) return Row<T>(x.size(), 0);
  if (!std::isfinite(sum.max)) return Row<T>(x.size(), kNaN<T>);
  return Each(x, [&](size_t i) {
    const T mass = soft.masses[i] + (in.label == i ? soft.label_mass : 0);
    const T all = soft.total_mass;
    return gradient *
           (sum.IsConfident(x[i])
                ? std::fma(-(sum.lesser / sum.total), all, all - mass)
                : std::fma(Quotient(sum.terms[i], sum.total), all, 0 - mass));
  });
}

}  // namespace treefold::test::definition

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_LOGITS_H_
