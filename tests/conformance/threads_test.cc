// On the CPU, no number, order or floating-point mode of threads changes a bit.

#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

// Each is worth several threads, even for a sum.
std::vector<Case> LargeCases() {
  return {{{590'001}, {0}},
          {{3, 190'000}, {1}},
          {{700, 777}, {1}},
          {{110'000, 5}, {1}},
          {{700, 777}, {0}},
          {{110'000, 5}, {0}},
          {{700, 777}, {0, 1}, {.inner = {0}}},
          {{9, 7, 90, 91}, {0, 2, 3}}};
}

TREEFOLD_SAMPLED_KERNEL_SUITE(Threads, 1);

TEST_P(Threads, InAnyNumberAndOrder) {
  TakeOneIn(1);
  for (const Case& c : LargeCases()) {
    if (!Takes(c)) continue;
    const Tensor input = MakeInput(c);
    Call call = MakeCall(c, input);
    const Outputs expected = Oracle(call);
    call.threads = random().Pick({5, 16, 64, 1000});
    EXPECT_TRUE(Gives(call, expected));
    for (const Pool pool : {Pool::kSpawned, Pool::kLibrary}) {
      call.pool = pool;
      call.threads = random().Between(2, 4);
      EXPECT_TRUE(Gives(call, expected));
    }
  }
}

TEST_P(Threads, InTheStepsOfShardedCalls) {
  TakeOneIn(1);
  for (const Case& c : LargeCases()) {
    if (c.axes.size() != 1 || !Takes(c)) continue;
    const Tensor input = MakeInput(c);
    Call call = MakeCall(c, input);
    const Outputs expected = Oracle(call);
    const int64_t length = RowLength(c.shape, c.axes);
    call.shards = {length / 3, length - length / 3};
    call.pool = random().Pick({Pool::kSpawned, Pool::kLibrary});
    call.threads = random().Between(2, 4);
    EXPECT_TRUE(Gives(call, expected));
  }
}

TREEFOLD_KERNEL_SUITE(FloatMode);

TEST_P(FloatMode, MayFlushSubnormalsAndRoundUp) {
  std::vector<Case> cases = LargeCases();
  cases.insert(cases.end(),
               {{{100, 3}, {1}}, {{90, 100}, {1}}, {{100, 90}, {0}}});
  for (Case& c : cases) {
    if (NumElements(c.shape) < 10'000) TakeOneIn(1);
    if (!GetParam().format.is_complex() && random().OneIn(4)) {
      c.given = random().Among(kRealFormats);
    }
    if (!Takes(c)) continue;
    const bool many_rows =
        NumElements(c.shape) > 50 * RowLength(c.shape, c.axes);
    if (many_rows) c.pattern = &kMixed;
    const Tensor input = MakeInput(c);
    Call call = MakeCall(c, input);
    call.odd_float_mode = true;
    // New threads inherit the mode.
    call.pool = random().Pick({Pool::kInTurn, Pool::kSpawned, Pool::kLibrary});
    call.threads = random().Between(1, 5);
    EXPECT_TRUE(Gives(call, Oracle(call)));
  }
}

}  // namespace
}  // namespace treefold::test
