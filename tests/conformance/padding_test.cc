// Padding changes no bit of an op's results. Its Reference says what the
// padding is, and where it may go.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/ops.h"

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

class PaddedRows : public KernelTest {
 protected:
  explicit PaddedRows(bool pads_before) : pads_before_(pads_before) {}

  // The padded call must give the oracle's bits, and those of the rows alone.
  void CheckPadded(const Case& c, int threads, int shards) {
    if (HasFailure() || !Takes(c)) return;
    const Placement placement = Place(c);
    const Shape shape = {std::ssize(placement.offsets), placement.live};
    const Tensor rows = Draw(shape);
    const Tensor padded = placement.Pad(rows, Filler(0));
    // Rounding to 16 bits would hide most faults in the tree.
    Call alone = {.op = GetParam().op,
                  .input = rows,
                  .axes = {1},
                  .parameter = GetParam().parameter,
                  .floats = GetParam().format.accumulator()};
    Call call = {.op = alone.op,
                 .input = padded,
                 .axes = c.axes,
                 .parameter = alone.parameter,
                 .floats = alone.floats,
                 .output = c.output};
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
    if (!pads_before_) {
      placement.offsets.resize(NumElements(c.shape) / length);
      return placement;
    }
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
    const bool is_confident = pads_before_ && random().OneIn(3);
    Fill(tensor, {-1}, is_confident ? kConfident : GetParam().usual_values(),
         random());
    return tensor;
  }

  // The padding of an input that has a number for each element.
  double Filler(size_t input) {
    const Padding& padding = ReferenceOf(GetParam().op).padding;
    double value = padding.values.at(input);
    for (const auto& [parameter, values] : padding.values_for_parameter) {
      if (parameter == GetParam().parameter) value = values.at(input);
    }
    if (!pads_before_ || value != -HUGE_VAL) return value;
    return random().Pick({value, -GetParam().format.largest(), -1e9, -1e4});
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

  bool pads_before_;
};

// The float kernels of the ops that take padding at one of these places.
std::vector<Registered> PaddedAt(std::initializer_list<Padding::Place> places) {
  std::vector<Registered> kernels = OfFloats(Registry({}));
  std::erase_if(kernels, [&](const Registered& kernel) {
    return std::ranges::count(places, ReferenceOf(kernel.op).padding.place) ==
           0;
  });
  return kernels;
}

using enum Padding::Place;

class RightPadding : public PaddedRows {
 protected:
  RightPadding() : PaddedRows(/*pads_before=*/false) {}
};
TREEFOLD_INSTANTIATE(RightPadding, PaddedAt({kAfter, kBeforeOrAfter}));

TEST_P(RightPadding, ChangesNothingInAnyKernel) {
  TakeOneIn((OnCpu() ? 1 : 4) * (GetParam().format == kFloat32 ? 1 : 3));
  for (const Case& c : EveryKindOfKernel()) CheckPadded(c, 1, 0);
}

class LeftPadding : public PaddedRows {
 protected:
  LeftPadding() : PaddedRows(/*pads_before=*/true) {}
};
TREEFOLD_INSTANTIATE(LeftPadding, PaddedAt({kBeforeOrAfter}));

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

// Several threads or blocks share each of these rows.
using LongLeftPadding = LeftPadding;
TREEFOLD_INSTANTIATE(LongLeftPadding,
                     OnCpu()
                         ? PaddedAt({kBeforeOrAfter})
                         : SampleOf(PaddedAt({kBeforeOrAfter}), 1, "padding"));

TEST_P(LongLeftPadding, ChangesNothing) {
  for (const Case& c :
       std::vector<Case>{{{300'001}, {0}},
                         {{3, 90'001}, {1}},
                         {{9001, 35}, {0}},
                         {{611, 497}, {0, 1}, {.inner = {0}}}}) {
    CheckPadded(c, random().Between(2, 5),
                c.axes.size() == 1 ? random().Pick({0, 0, 2}) : 0);
  }
}

}  // namespace
}  // namespace treefold::test
