// The types that a call reads its data as, and writes its results in.

#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/compute.h"
#include "tests/support/oracle.h"

namespace treefold::test {
namespace {

TEST(Registry, HasEveryOpAndTypeOfTheOracle) {
  std::set<std::pair<std::string, std::string_view>> registered;
  std::set<std::pair<std::string, std::string_view>> defined;
  for (const Registered& kernel : Registry({})) {
    registered.emplace(kernel.op, kernel.format.name);
  }
  for (const std::string_view op : OracleOps()) {
    for (const Format& format : kFormats) {
      if (TakesFormat(op, format)) defined.emplace(op, format.name);
    }
  }
  EXPECT_TRUE(registered == defined);
}

// Around every power of two, and every tie between two floats, that bounds a
// type; and in floats, the special values.
Tensor Edges(const Format& format) {
  const Format& part = format.part();
  std::vector<uint64_t> bits;
  const auto add_around = [&](uint64_t middle) {
    for (const int step : {-1, 0, 1}) {
      bits.push_back((middle + step) & (2 * part.sign_bit() - 1));
    }
  };
  for (const int power :
       {-1074, -150, -149, -134, -133, -126, -25, -24, -14, -1, 0,   7,
        8,     15,   16,   24,   31,   32,   53,  62,  63,  64, 127, 128}) {
    if (part.is_integer() && (power < 0 || power > 64)) continue;
    for (const double factor : {1.0, 1.5, 1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1p-11,
                                1 - 0x1p-12, 1 + 0x1p-24}) {
      add_around(part.Encode(std::ldexp(factor, power)));
      add_around(part.Encode(std::ldexp(-factor, power)));
    }
  }
  for (const double x : {0.0, -0.0, HUGE_VAL, -HUGE_VAL}) {
    if (part.is_float()) add_around(part.Encode(x));
  }
  Tensor edges(format, {std::ssize(bits) / 3 / format.num_parts(), 3});
  edges.Write(bits);
  return edges;
}

TREEFOLD_KERNEL_SUITE(Conversion, "sum");

TEST_P(Conversion, OfEdgesFromEveryType) {
  const Format& to = GetParam().format;
  for (const Format& from : kFormats) {
    if (from.is_complex() != to.is_complex()) continue;
    const Tensor edges = Edges(from);
    for (const Axes& axes : std::vector<Axes>{{}, {0}, {1}}) {
      Call call = {.op = "sum", .input = edges, .axes = axes, .dtype = to};
      EXPECT_TRUE(Gives(call, Oracle(call)));
      // These outputs would show an element that was not converted first.
      call.floats = to.accumulator();
      call.integers = kInt64;
      EXPECT_TRUE(Gives(call, Oracle(call)));
      if (to.is_complex()) continue;
      call.op = "max_with_index";
      if (!axes.empty()) {
        EXPECT_TRUE(Gives(call, Oracle(call)));
      }
    }
  }
}

TREEFOLD_KERNEL_SUITE(Converted);

TEST_P(Converted, FromEveryType) {
  const std::vector<Case> cases = EveryKindOfKernel();
  TakeOneIn(2);
  for (const Format& from : kFormats) {
    if (from.is_complex() != GetParam().format.is_complex()) continue;
    Case c =
        random().OneIn(8) ? random().Among(cases) : DrawCase(2000, random());
    c.given = from;
    Check(c);
  }
}

TREEFOLD_KERNEL_SUITE(IntegerOutputs, "sum", "prod", "vecdot", "minmax",
                      "max_with_index", "any", "count_nonzero", "nanargmin");

TEST_P(IntegerOutputs, OfEveryWidth) {
  for (const Format& format : kRealFormats) {
    if (!format.is_integer()) continue;
    // Any type holds an index into two elements.
    const Case c = random().Pick<Case>({{{70, 2}, {1}}, {{2, 70}, {0}}});
    const Tensor input = MakeInput(c);
    Call call = MakeCall(c, input);
    call.integers = format;
    EXPECT_TRUE(Gives(call, Oracle(call)));
  }
}

}  // namespace
}  // namespace treefold::test
