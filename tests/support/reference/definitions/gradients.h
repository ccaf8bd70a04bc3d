// The gradients that are taken from what a forward op returned.

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_GRADIENTS_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_GRADIENTS_H_

#include <cmath>
#include <cstddef>

#include "tests/support/reference/arguments.h"
#include "tests/support/reference/definitions/exp_log.h"
#include "tests/support/reference/definitions/logits.h"
#include "tests/support/reference/definitions/sums.h"

namespace treefold::test::definition {

template <class T>
Row<T> SoftmaxBackward(const Row<T>& g, const Row<T>& y) {
  const size_t lead = Lead(
      g.size(), [&](size_t i) { return y[i] == 0 && std::isfinite(g[i]); });
  const T dot = TreeFrom(lead, Each(g, [&](size_t i) { return g[i] * y[i]; }));
  return Each(g, [&](size_t i) { return y[i] * (g[i] - dot); });
}

template <class T>
Row<T> LogSoftmaxBackward(const Row<T>& g, const Row<T>& y) {
  const size_t lead = Lead(
      g.size(), [&](size_t i) { return y[i] <= -kMaskedDepth && g[i] == 0; });
  const T sum = TreeFrom(lead, g);
  return Each(g, [&](size_t i) {
    const SplitExp split(y[i]);
    return split.n == 0 ? std::fma(split.LessOne(), -sum, g[i] - sum)
                        : std::fma(Exp(y[i]), -sum, g[i]);
  });
}

template <class T>
struct NormGradients {
  T dot;
  T sum;
  Row<T> dx;
};

template <class T>
NormGradients<T> NormWeightBackward(const Row<T>& g, const Row<T>& x,
                                    const Row<T>& inverse, const Row<T>& mean) {
  const Row<T> z =
      Each(x, [&](size_t i) { return (x[i] - mean[i]) * inverse[i]; });
  return {Dot(g, z), Tree(g)};
}

template <class T>
NormGradients<T> NormBackward(const Row<T>& g, const Row<T>& x,
                              const Row<T>& weight, T inverse, T mean, T gain,
                              bool centered) {
  const Row<T> gw = Each(g, [&](size_t i) { return g[i] * weight[i]; });
  const Row<T> z = Each(x, [&](size_t i) { return (x[i] - mean) * inverse; });
  const T dot = Dot(gw, z);
  const T sum = Tree(gw);
  const T offset = centered ? sum / Count(x) : 0;
  const T slope = dot / Count(x);
  return {dot, sum, Each(x, [&](size_t i) {
            return std::fma(z[i], -slope, gw[i] - offset) * (inverse * gain);
          })};
}

}  // namespace treefold::test::definition

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_GRADIENTS_H_
