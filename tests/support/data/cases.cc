#include "tests/support/data/cases.h"

#include <algorithm>

namespace treefold::test {

Layout DrawLayout(const Shape& shape, int broadcast_step, Random& random) {
  Layout layout;
  if (random.OneIn(2)) {
    layout.inner = AllAxes(shape);
    random.Shuffle(layout.inner);
  }
  if (random.OneIn(2)) {
    layout.steps.resize(shape.size());
    for (int64_t& step : layout.steps) {
      step = random.Pick({1, 1, 1, -1, -1, 2, broadcast_step});
    }
  }
  if (random.OneIn(4)) layout.padding = random.Between(1, 8);
  return layout;
}

std::vector<Case> EveryKindOfKernel() {
  return {
      // Rows.
      {{301, 3}, {1}},
      {{130, 8}, {1}},
      {{67, 29}, {1}},
      {{35, 128}, {1}},
      {{9, 1000}, {1}},
      {{3, 2048}, {1}},
      {{2, 4999}, {1}},
      {{2, 20'001}, {1}},
      {{70'001}, {0}},
      {{270'001}, {0}},
      // Columns.
      {{3, 301}, {0}},
      {{1100, 3}, {0}},
      {{100, 72}, {0}},
      {{35, 259}, {0}},
      {{9001, 5}, {0}},
      {{1030, 64}, {0}},
      {{3, 37, 40}, {1}},
      // Gathered.
      {{5, 7, 9, 11}, {0, 2, 3}},
      {{7, 333}, {1}, {.steps = {1, -2}}, {.steps = {2, 3}}},
      {{61, 67}, {0, 1}, {.inner = {0}}},
      {{211, 197}, {0, 1}, {.inner = {0}}},
  };
}

std::vector<int64_t> AroundPowersOfTwo(int64_t first, int64_t last) {
  std::vector<int64_t> sizes;
  for (int64_t power = first; power <= last; power *= 2) {
    sizes.insert(sizes.end(), {power - 1, power, power + 1});
  }
  return sizes;
}

Case DrawCase(int64_t most_elements, Random& random) {
  Case c;
  for (int rank = random.Between(1, 5); rank > 0; --rank) {
    // Small sizes are as likely as large ones, and the last takes what is left.
    const int64_t limit = rank == 1 ? most_elements : 2 << random.Below(9);
    c.shape.push_back(1 + random.Below(std::min(limit, most_elements)));
    most_elements /= c.shape.back();
  }
  random.Shuffle(c.shape);
  c.axes = AllAxes(c.shape);
  random.Shuffle(c.axes);
  c.axes.resize(random.OneIn(2) ? 1 : 1 + random.Below(std::ssize(c.axes)));
  for (int64_t& axis : c.axes) axis -= random.Below(2) * std::ssize(c.shape);
  c.input = DrawLayout(c.shape, 0, random);
  if (random.OneIn(2)) c.output = DrawLayout(c.shape, 1, random);
  return c;
}

}  // namespace treefold::test
