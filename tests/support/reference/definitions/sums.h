// The tree, and sums and products on it.

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_SUMS_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_SUMS_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>

#include "tests/support/reference/arguments.h"

namespace treefold::test::definition {

template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T kNaN = std::numeric_limits<T>::quiet_NaN();

// term(0), term(1) and so on, for as many as `x` has.
auto Each(const auto& x, auto term) {
  Row<decltype(term(0))> terms(x.size());
  for (size_t i = 0; i < x.size(); ++i) terms[i] = term(i);
  return terms;
}

template <class T, class Combine = std::plus<>>
T Tree(Row<T> x, Combine combine = {}, T if_empty = {}) {
  for (size_t n = x.size(); n > 1; n = (n + 1) / 2) {
    for (size_t i = 0; i < n / 2; ++i) x[i] = combine(x[2 * i], x[2 * i + 1]);
    if (n % 2 == 1) x[n / 2] = x[n - 1];
  }
  return x.empty() ? if_empty : x[0];
}

template <class T>
T Count(const Row<T>& x) {
  return static_cast<T>(x.size());
}

template <class T>
T Mean(const Row<T>& x, T n) {
  if (const T mean = Tree(x) / n; std::isfinite(mean)) return mean;
  const T scaled = Tree(Each(x, [&](size_t i) { return x[i] * 0x1p-64F; })) / n;
  const T largest = std::numeric_limits<T>::max();
  return std::isfinite(scaled)
             ? std::clamp<T>(scaled * 0x1p64F, -largest, largest)
             : scaled;
}

template <class T>
T Mean(const Row<T>& x) {
  return Mean(x, Count(x));
}

template <class T>
Row<T> ZeroForNaN(const Row<T>& x) {
  return Each(x, [&](size_t i) { return std::isnan(x[i]) ? 0 : x[i]; });
}

template <class T>
T NanMean(const Row<T>& x) {
  return Mean(
      ZeroForNaN(x),
      Tree(Each(x, [&](size_t i) -> T { return std::isnan(x[i]) ? 0 : 1; })));
}

template <class T>
T Times(T a, T b) {
  return a * b;
}

// It wraps.
inline Integer Times(Integer a, Integer b) {
  return Integer{static_cast<uint64_t>(a) * static_cast<uint64_t>(b)};
}

template <class T>
T Dot(const Row<T>& x, const Row<T>& y) {
  return Tree(Each(x, [&](size_t i) { return Times(x[i], y[i]); }));
}

inline Integer Product(const Row<Integer>& x) {
  return Tree(x, [](Integer a, Integer b) { return Times(a, b); }, Integer{1});
}

// Mantissas on the tree, and the exponent beside it.
template <class T>
T Product(const Row<T>& x) {
  int64_t exponent = 0;
  const auto mantissa = [&](T value) {
    int own = 0;
    value = std::frexp(value, &own);
    exponent += own;
    return value;
  };
  const T product = Tree(
      Each(x, [&](size_t i) { return mantissa(x[i]); }),
      [&](T a, T b) { return mantissa(a * b); }, T{1});
  return std::scalbln(product, exponent);
}

}  // namespace treefold::test::definition

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_SUMS_H_
