// Norms, variances and the normalisation layers.

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_SPREAD_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_SPREAD_H_

#include <cmath>
#include <cstddef>
#include <functional>

#include "tests/support/reference/arguments.h"
#include "tests/support/reference/definitions/extremes.h"
#include "tests/support/reference/definitions/sums.h"

namespace treefold::test::definition {

template <class T>
inline constexpr T kRescue = sizeof(T) == 4 ? 0x1p90 : 0x1p600;

// NaN stays.
template <class T>
T NotNegative(T x) {
  return x <= 0 ? 0 : x;
}

// The sum of (x * scale)^2.
template <class T>
T SumOfSquares(const Row<T>& x, T scale) {
  const Row<T> scaled = Each(x, [&](size_t i) { return x[i] * scale; });
  return Dot(scaled, scaled);
}

// Numbers from a row that was scaled to keep its squares in range.
template <class T>
struct Scaled {
  T Square(T square) const { return square / scale / scale; }
  T Root(T square) const { return std::sqrt(square) / scale; }

  T scale = 1;
};

template <class T>
struct Squares : Scaled<T> {
  static constexpr T kTiny = sizeof(T) == 4 ? 0x1p-64 : 0x1p-900;

  explicit Squares(const Row<T>& x, T tiny = kTiny)
      : sum(SumOfSquares<T>(x, 1)) {
    if (std::isfinite(sum) && sum >= tiny) return;
    this->scale = std::isfinite(sum) ? kRescue<T> : 1 / kRescue<T>;
    sum = SumOfSquares(x, this->scale);
  }

  T sum;
};

template <class T>
Squares<T> SquaredErrors(const Row<T>& x, const Row<T>& y) {
  return Squares<T>(Each(x, [&](size_t i) { return x[i] - y[i]; }), /*tiny=*/0);
}

template <class T>
T VectorNorm(Row<T> x, T order) {
  for (T& value : x) value = std::abs(value);
  if (order == 0) {
    return Tree(Each(x, [&](size_t i) -> T { return x[i] == 0 ? 0 : 1; }));
  }
  if (order == 1) return Tree(x);
  if (order == kInfinity<T>) return x.empty() ? 0 : Best<std::greater<>>(x);
  if (order == -kInfinity<T>) return Best<std::less<>>(x);
  const Squares<T> squares(x);
  return squares.Root(squares.sum);
}

// From the mean; or, if their squares leave the range or mostly measure the
// mean's own error, scaled and from a corrected mean.
template <class T>
struct Deviations : Scaled<T> {
  static constexpr T kTiny = sizeof(T) == 4 ? 0x1p-96 : 0x1p-900;

  explicit Deviations(const Row<T>& x) : n(Count(x)), mean(Mean(x)) {
    Take(x, mean, 1, 1);
    const bool too_large = std::isfinite(mean) && !std::isfinite(squares);
    const bool too_small = squares < n * kTiny;
    if (too_large || too_small || sum * error > squares / 2) {
      Take(x, std::isfinite(error) ? mean + error : mean,
           too_large ? 1 / kRescue<T> : 1, too_small ? kRescue<T> : 1);
    }
  }

  void Take(const Row<T>& x, T from, T down, T up) {
    this->scale = down * up;
    center = from * down / down;
    d = Each(x,
             [&](size_t i) { return std::fma(x[i], down, -from * down) * up; });
    sum = Tree(d);
    squares = Dot(d, d);
    error = sum / n;
  }

  // Scaled.
  T Variance(T correction) const {
    return NotNegative(std::fma(-sum, error, squares)) /
           NotNegative(n - correction);
  }

  T n;
  T mean;
  T center;
  Row<T> d;
  T sum;
  T squares;
  T error;
};

// 1 / sqrt(variance + eps), where the variance is scaled.
template <class T>
struct InverseDeviation {
  InverseDeviation(T variance, Scaled<T> units, T eps) {
    const T sum = variance + eps * units.scale * units.scale;
    if (variance == 0 || (std::isfinite(variance) && !std::isfinite(sum))) {
      value = 1 / std::sqrt(units.Square(variance) + eps);
      scaled = units.scale > 1 ? value / units.scale : value;
    } else {
      scaled = 1 / std::sqrt(sum);
      value = scaled * units.scale;
    }
  }

  T value;
  T scaled;
};

template <class T>
struct Normalized {
  Row<T> y;
  T inverse_deviation;
  T mean;
  T variance;
};

template <class T>
Normalized<T> LayerNorm(const Row<T>& x, const Row<T>& weight,
                        const Row<T>& bias, T eps) {
  const Deviations<T> from(x);
  const T variance = from.Variance(0);
  const InverseDeviation<T> inverse(variance, from, eps);
  const T mean = std::fma(from.error, 1 / from.scale, from.center);
  const auto element = [&](size_t i) {
    return std::fma((from.d[i] - from.error) * inverse.scaled, weight[i],
                    bias[i]);
  };
  return {Each(x, element), inverse.value,
          std::isfinite(mean) ? mean : from.mean, from.Square(variance)};
}

template <class T>
Normalized<T> RmsNorm(const Row<T>& x, const Row<T>& weight, T eps) {
  const Squares<T> squares(x);
  const InverseDeviation<T> inverse(squares.sum / Count(x), squares, eps);
  const T scale = squares.scale;
  const auto element = [&](size_t i) {
    return weight[i] * (scale > 1 ? x[i] * scale * inverse.scaled
                                  : x[i] * inverse.scaled * scale);
  };
  return {Each(x, element), inverse.value};
}

}  // namespace treefold::test::definition

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_SPREAD_H_
