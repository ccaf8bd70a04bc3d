// Better is std::greater<> or std::less<>.

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_EXTREMES_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_EXTREMES_H_

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/support/reference/arguments.h"
#include "tests/support/reference/definitions/sums.h"

namespace treefold::test::definition {

// The first NaN, or else the first element than which none is Better.
template <class Better, class T>
int64_t ArgBest(const Row<T>& x) {
  int64_t best = 0;
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    if constexpr (std::floating_point<T>) {
      if (std::isnan(x[i])) return i;
    }
    if (Better()(x[i], x[best])) best = i;
  }
  return best;
}

// The same element, except that +0 is above -0.
template <class Better, class T>
T Best(const Row<T>& x) {
  T best = x[ArgBest<Better>(x)];
  if constexpr (std::floating_point<T>) {
    for (size_t i = 0; best == 0 && i < x.size(); ++i) {
      if (x[i] == 0 && Better()(std::signbit(best), std::signbit(x[i]))) {
        best = x[i];
      }
    }
  }
  return best;
}

template <class Better, class T>
T NanBest(Row<T> x) {
  std::erase_if(x, [](T value) { return std::isnan(value); });
  return x.empty() ? kNaN<T> : Best<Better>(x);
}

template <class Better, class T>
int64_t NanArgBest(const Row<T>& x) {
  const auto found = std::ranges::find(x, NanBest<Better>(x));
  return found == x.end() ? -1 : found - x.begin();
}

}  // namespace treefold::test::definition

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_EXTREMES_H_
