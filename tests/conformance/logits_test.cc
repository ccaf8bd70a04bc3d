// Confident rows and classes with no mass, in softmax and its kin.

#include <cmath>
#include <cstdint>
#include <span>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"

namespace treefold::test {
namespace {

TREEFOLD_KERNEL_SUITE(ConfidentRows, "logsumexp", "log_softmax", "entropy",
                      "cross_entropy", "cross_entropy_backward",
                      "soft_cross_entropy", "soft_cross_entropy_backward");

// The CPU learns only from its first such row that it needs a second sum.
void SeldomConfident(const Format& format, Random& random,
                     std::span<uint64_t> row) {
  (random.OneIn(20) ? kConfident : kOrdinary).fill(format, random, row);
}

TEST_P(ConfidentRows, HaveTheirBitsAmongAnyOthers) {
  const Pattern seldom = {"seldom confident", SeldomConfident};
  for (Case c : EveryKindOfKernel()) {
    c.pattern = random().OneIn(2) ? &kConfident : &seldom;
    Check(c);
  }
}

TEST(ConfidentLabel, KeepsItsLossAndItsGradient) {
  const double doubt = std::exp(-20.0) + std::exp(-21.0);
  const Tensor x = Tensor::Of(kFloat32, {3}, {21, 1, 0});
  const Tensor label = Tensor::Of(kInt64, {}, {0});
  const Tensor one = Tensor::Of(kFloat32, {}, {1});
  const Tensor one_hot = Tensor::Of(kFloat32, {3}, {1, 0, 0});
  const Tensor y = Compute({"log_softmax", x, {0}})[0];
  const auto share = [&](const Call& call) {
    return Compute(call)[0].Values()[0] / doubt;
  };
  EXPECT_NEAR(share({"log_softmax", x, {0}}), -1, 1e-6);
  EXPECT_NEAR(share({"cross_entropy", x, {0}, false, {label}}), 1, 1e-6);
  EXPECT_NEAR(share({"soft_cross_entropy", x, {0}, false, {one_hot}}), 1, 1e-6);
  EXPECT_NEAR(share({"log_softmax_backward", one_hot, {0}, false, {y}}), 1,
              1e-6);
  EXPECT_NEAR(share({"cross_entropy_backward", x, {0}, false, {label, one}}),
              -1, 1e-6);
  EXPECT_NEAR(share({"soft_cross_entropy_backward", x, {0}, false, {one_hot}}),
              -1, 1e-6);
}

TEST(SoftCrossEntropy, IgnoresAClassThatHasNoMass) {
  const Tensor x = Tensor::Of(kFloat32, {3}, {1, -HUGE_VAL, 1});
  const Tensor target = Tensor::Of(kFloat32, {3}, {0.5, 0, 0.5});
  EXPECT_TRUE(Gives({"soft_cross_entropy", x, {0}, false, {target}},
                    {Tensor::Of(kFloat32, {}, {std::log(2.0)})}));
  EXPECT_TRUE(Gives({"soft_cross_entropy_backward", x, {0}, false, {target}},
                    {Tensor::Of(kFloat32, {3}, {0, 0, 0})}));
}

}  // namespace
}  // namespace treefold::test
