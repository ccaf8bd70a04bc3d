// Masked and confident rows, in softmax and its kin.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"

namespace treefold::test {
namespace {

using Role = Signature::Role;

// Rows of `live` elements, each placed in a longer row at an offset of its own.
struct Placement {
  Tensor Pad(const Tensor& rows, double filler) const {
    const std::vector<uint64_t> given = rows.Read();
    std::vector<uint64_t> bits(NumElements(whole.shape),
                               rows.format().Encode(filler));
    for (size_t row = 0; row < offsets.size(); ++row) {
      std::copy_n(&given[row * live], live, &bits[Start(row)]);
    }
    Tensor padded(rows.format(), whole.shape, whole.input);
    padded.Write(bits, whole.axes);
    return padded;
  }

  std::vector<uint64_t> Crop(const Tensor& padded) const {
    const std::vector<uint64_t> all = padded.Read(whole.axes);
    std::vector<uint64_t> bits(offsets.size() * live);
    for (size_t row = 0; row < offsets.size(); ++row) {
      std::copy_n(&all[Start(row)], live, &bits[row * live]);
    }
    return bits;
  }

  int64_t Start(size_t row) const {
    return static_cast<int64_t>(row) * RowLength(whole.shape, whole.axes) +
           offsets[row];
  }

  const Case& whole;
  int64_t live;
  std::vector<int64_t> offsets;
};

class LeftPadding : public KernelTest {
 protected:
  // The padded call must give the oracle's bits, and those of the rows alone.
  void CheckPadded(const Case& c, int threads, int shards) {
    const bool is_first =
        !has_checked_ && IsDefined(GetParam().method(), c.shape, c.axes);
    if (HasFailure() || !(is_first || Takes(c))) return;
    has_checked_ = true;
    const Placement placement = Place(c);
    const Shape shape = {std::ssize(placement.offsets), placement.live};
    const Tensor rows = Draw(shape);
    const Tensor padded = placement.Pad(rows, Filler(0));
    Call alone = {.op = GetParam().op, .input = rows, .axes = {1}};
    Call call = {
        .op = alone.op, .input = padded, .axes = c.axes, .output = c.output};
    AddOtherInputs(placement, alone, call);
    const Outputs expected = Oracle(call);
    call.threads = threads;
    int64_t left = RowLength(c.shape, c.axes);
    for (; shards > 0; --shards, left -= call.shards.back()) {
      call.shards.push_back(shards == 1 ? left : random().Below(left + 1));
    }
    EXPECT_TRUE(Gives(call, expected));

    const Outputs unpadded = Compute(alone);
    for (size_t i = 0; i < expected.size(); ++i) {
      const Tensor& output = expected[i];
      EXPECT_TRUE(unpadded[i].Read() == (unpadded[i].shape() == shape
                                             ? placement.Crop(output)
                                             : output.Read()))
          << padded.Describe();
    }
  }

 private:
  // Neighbouring rows have the same offset, as in attention, or not.
  Placement Place(const Case& c) {
    const int64_t length = RowLength(c.shape, c.axes);
    const int64_t padding =
        1 + random().Below(std::min(
                random().Pick<int64_t>({7, length / 2, length}), length - 1));
    Placement placement = {c, length - padding};
    const int changes = random().Pick({1, 3, 40});
    int64_t offset = padding;
    for (int64_t i = NumElements(c.shape) / length; i > 0; --i) {
      placement.offsets.push_back(offset);
      if (random().OneIn(changes)) {
        offset = random().OneIn(4) ? 0 : random().Below(padding + 1);
      }
    }
    return placement;
  }

  Tensor Draw(const Shape& shape) {
    Tensor tensor(GetParam().format, shape);
    Fill(tensor, {-1},
         random().OneIn(3) && shape.size() == 2 ? kConfident : kOrdinary,
         random());
    return tensor;
  }

  // What the op's input has where a logit is masked.
  double Filler(size_t input) {
    const std::string& op = GetParam().op;
    const double mask =
        random().Pick({-HUGE_VAL, -GetParam().format.largest(), -1e9, -1e4});
    if (op == "softmax_backward") return input == 0 ? -3 : 0;
    if (op == "log_softmax_backward") return input == 0 ? 0 : mask;
    return input == 0 ? mask : input == 1 ? 0 : 2;
  }

  void AddOtherInputs(const Placement& placement, Call& alone, Call& padded) {
    const int64_t rows = alone.input.shape()[0];
    const Shape row_shape = RowShape(padded.input.shape(), padded.axes, false);
    for (const Signature::Input& input : SignatureOf(alone.op).others) {
      if (input.is_for_each_element()) {
        const Tensor& added =
            *alone.others.emplace_back(Draw(alone.input.shape()));
        padded.others.emplace_back(
            placement.Pad(added, Filler(alone.others.size())));
        continue;
      }
      const bool is_labels = input.role == Role::kLabels;
      const Format& format = is_labels ? kInt64 : GetParam().format;
      std::vector<double> values(rows);
      for (double& value : values) {
        value = is_labels
                    ? static_cast<double>(random().Pick(
                          {placement.live - 1, random().Below(placement.live)}))
                    : random().Signed();
      }
      alone.others.emplace_back(Tensor::Of(format, {rows}, values));
      for (int64_t i = 0; is_labels && i < rows; ++i) {
        values[i] += static_cast<double>(placement.offsets[i]);
      }
      padded.others.emplace_back(Tensor::Of(format, row_shape, values));
    }
  }

  bool has_checked_ = false;
};

TREEFOLD_INSTANTIATE(
    LeftPadding,
    Registry({"sum_exp", "logsumexp", "softmax", "log_softmax", "entropy",
              "cross_entropy", "soft_cross_entropy", "softmax_backward",
              "log_softmax_backward", "logsumexp_backward", "entropy_backward",
              "cross_entropy_backward", "soft_cross_entropy_backward"}));

TEST_P(LeftPadding, ChangesNothingInAnyKernel) {
  if (OnCpu()) TakeOneIn(1);
  for (const Case& c : EveryKindOfKernel()) CheckPadded(c, 1, 0);
}

TEST_P(LeftPadding, ChangesNothingInAnyLayout) {
  if (OnCpu()) TakeOneIn(1);
  for (int i = 0; i < 30; ++i) {
    const Case c = DrawCase(3000, random());
    // Padding cannot be written to elements that share memory.
    if (RowLength(c.shape, c.axes) > 1 &&
        !std::ranges::count(c.input.steps, 0)) {
      CheckPadded(c, 1, 0);
    }
  }
}

TEST_P(LeftPadding, ChangesNothingInShards) {
  if (OnCpu()) TakeOneIn(2);
  for (const Case& c : EveryKindOfKernel()) {
    if (c.axes.size() == 1) CheckPadded(c, 1, random().Pick({1, 2, 3, 19}));
  }
}

TEST_P(LeftPadding, ChangesNothingWhereThreadsShareARow) {
  for (const Case& c :
       std::vector<Case>{{{300'001}, {0}},
                         {{3, 90'001}, {1}},
                         {{9001, 35}, {0}},
                         {{611, 497}, {0, 1}, {.inner = {0}}}}) {
    CheckPadded(c, random().Between(2, 5),
                c.axes.size() == 1 ? random().Pick({0, 0, 2}) : 0);
  }
}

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
