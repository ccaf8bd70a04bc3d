// Labels of every type: in range, ignored, and out of range.

#include <cstdint>
#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

class Labels : public KernelTest {
 protected:
  // Every row has class 0, but for one that has `label`.
  Call CallWith(const Case& c, const Tensor& input, const Format& format,
                Integer label) {
    Call call = MakeCall(c, input);
    Tensor labels(format, RowShape(c.shape, c.axes, call.keepdims));
    std::vector<uint64_t> bits(labels.size());
    bits[random().Pick({random().Below(labels.size()), labels.size() - 1})] =
        format.Wrap(label);
    labels.Write(bits);
    call.others[0] = labels;
    call.parameter.reset();
    return call;
  }

  // An error on the CPU. On CUDA, NaN in that row alone.
  static void ExpectOutOfRange(const Call& call) {
    EXPECT_TRUE(OnCpu() ? FailsWith(call, "label") : Gives(call, Oracle(call)));
  }
};

TREEFOLD_INSTANTIATE(Labels,
                     Registry({"cross_entropy", "cross_entropy_backward"}));

TEST_P(Labels, OutOfRangeInEveryType) {
  for (const Case& c : std::vector<Case>{{{9, 100}, {1}}, {{100, 9}, {0}}}) {
    const Tensor input = MakeInput(c);
    for (const Format& format : kIntegerFormats) {
      for (const Integer label :
           {Integer{100}, Integer{-1}, Integer{format.highest()}}) {
        ExpectOutOfRange(CallWith(c, input, format, label));
      }
    }
    // Each would be in range, or ignored, if it were cut to 32 bits or signed.
    ExpectOutOfRange(CallWith(c, input, kInt64, (Integer{1} << 32) + 5));
    ExpectOutOfRange(CallWith(c, input, kInt64, (Integer{1} << 32) - 100));
    for (const Format& format : {kUInt8, kUInt32}) {
      ExpectOutOfRange(CallWith(c, input, format, -100));
    }
  }
}

TEST_P(Labels, OutOfRangeInEveryKindOfKernel) {
  TakeOneIn(1);
  for (const Case& c : EveryKindOfKernel()) {
    if (!Takes(c)) continue;
    const Tensor input = MakeInput(c);
    ExpectOutOfRange(CallWith(c, input, kInt64, RowLength(c.shape, c.axes)));
  }
}

TEST_P(Labels, NoneIsInRangeOfAnEmptyRow) {
  const Case c = {{3, 0}, {1}};
  const Tensor input = MakeInput(c);
  const Call call = CallWith(c, input, kInt64, 0);
  if (GetParam().op == "cross_entropy") {
    ExpectOutOfRange(call);
  } else {
    EXPECT_TRUE(Gives(call, {input}));  // There is nothing to compute.
  }
}

TEST_P(Labels, AnyCanBeIgnored) {
  const Case c = {.shape = {40, 50}, .axes = {1}, .pattern = &kMixed};
  const Tensor input = MakeInput(c);
  for (const int64_t label : {int64_t{-1}, int64_t{7}, int64_t{255},
                              (int64_t{1} << 24) + 1, int64_t{1} << 40}) {
    Call call = CallWith(c, input, label == 255 ? kUInt8 : kInt64, label);
    call.parameter = static_cast<double>(label);
    EXPECT_TRUE(Gives(call, Oracle(call)));
    if (label == 7) continue;
    call.parameter = static_cast<double>(label - 1);
    ExpectOutOfRange(call);
  }
}

}  // namespace
}  // namespace treefold::test
