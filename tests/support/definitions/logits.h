// Softmax and its kin, and the gradients that are taken from logits.

#ifndef TREEFOLD_TESTS_SUPPORT_DEFINITIONS_LOGITS_H_
#define TREEFOLD_TESTS_SUPPORT_DEFINITIONS_LOGITS_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <optional>

#include "tests/support/arguments.h"
#include "tests/support/definitions/exp_log.h"
#include "tests/support/definitions/extremes.h"
#include "tests/support/definitions/sums.h"

namespace treefold::test::definition {

template <class T>
struct ExtendedSum {
  using C = Constants<T>;

  explicit ExtendedSum(const Row<T>& x)
      : max(x.empty() ? -kInfinity<T> : Best<std::greater<>>(x)),
        s(max < 0 ? 0 : max) {
    if (!std::isfinite(max)) return;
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
    total = Tree(terms);
    s = total / term(max);
  }

  T LogS() const { return std::isfinite(max) ? PlusLog<T>(0, s) : kNaN<T>; }

  // Each term, times how far its element is under the maximum.
  Row<T> Depths(const Row<T>& x) const {
    return Each(terms, [&](size_t i) {
      return terms[i] == 0 ? 0 : terms[i] * (max - x[i]);
    });
  }

  T max;
  T s;
  Row<T> terms;  // These two are set only if the maximum is finite.
  T total = 0;
};

template <class T>
T LogSumExp(const Row<T>& x) {
  const ExtendedSum sum(x);
  return std::isfinite(sum.max) ? PlusLog(sum.max, sum.s) : sum.max;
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
  return sum.LogS() + Tree(sum.Depths(x)) / sum.total;
}

template <class T>
Row<T> EntropyBackward(const Row<T>& x, T gradient) {
  const ExtendedSum sum(x);
  if (!std::isfinite(sum.max)) return Row<T>(x.size(), kNaN<T>);
  const Row<T> depths = sum.Depths(x);
  const T mean_depth = Tree(depths) / sum.total;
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
  Row<T> p = Softmax(x);
  p[*label] -= 1;
  return Each(p, [&](size_t i) { return p[i] * gradient; });
}

}  // namespace treefold::test::definition

#endif  // TREEFOLD_TESTS_SUPPORT_DEFINITIONS_LOGITS_H_
