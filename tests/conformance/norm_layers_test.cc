// The norm layers and their gradients, with the shapes and layouts of models.

#include <cstdint>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"

namespace treefold::test {
namespace {

class NormLayers : public KernelTest {
 protected:
  NormLayers() { TakeOneIn(OnCpu() ? 1 : 4); }

  // With the channels first, then last.
  void CheckBothWays(const Shape& shape, const Axes& axes,
                     const Shape& coefficients, const Axes& channels) {
    for (const Layout& layout : {Layout{}, Layout{.inner = channels}}) {
      Check({.shape = shape,
             .axes = axes,
             .input = layout,
             .output = random().OneIn(8) ? Layout{} : layout,
             .coefficients = coefficients});
    }
  }
};

TREEFOLD_INSTANTIATE(NormLayers,
                     Registry({"layer_norm", "rms_norm", "norm_backward",
                               "norm_weight_backward"}));

TEST_P(NormLayers, OverTokens) {
  for (const int64_t width : {5, 16, 33, 64, 200, 768, 4100}) {
    const int64_t tokens = random().Between(1, width < 768 ? 70 : 20);
    CheckBothWays({tokens, width}, {1}, {width}, {0});
    // As the gradient of the weight is taken.
    CheckBothWays({tokens, width}, {0}, {tokens, 1}, {0});
  }
}

TEST_P(NormLayers, OverChannels) {
  for (const int64_t channels : {3, 8, 16, 19, 64, 70}) {
    for (const int64_t pixels : {1, 9, 49, 196, 1030}) {
      CheckBothWays({random().Between(2, 5), channels, pixels}, {0, 2},
                    {channels, 1}, {1});
    }
  }
}

TEST_P(NormLayers, OverGroups) {
  for (const int64_t width : {1, 2, 3, 4, 10, 16, 20}) {
    for (const int64_t pixels : {7, 16, 49, 300, 2100}) {
      const int64_t images = random().Between(1, 3);
      const int64_t groups = random().Pick({1, 2, 5, pixels < 300 ? 32 : 8});
      const Shape shape = {images, groups, width, pixels};
      CheckBothWays(shape, {2, 3}, {groups, width, 1}, {1, 2});
      if (GetParam().op != "norm_weight_backward") continue;
      CheckBothWays(shape, {0, 3}, {images, groups, 1, 1}, {1, 2});
    }
  }
}

}  // namespace
}  // namespace treefold::test
