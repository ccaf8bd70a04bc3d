// The types that a call reads its data as, and writes its results in.

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/conformance/known_answers.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

TEST(Integers, AccumulateIn64BitsAndWrap) {
  const auto expect = [](std::string_view op, const Format& format,
                         const Numbers& row, double expected) {
    ExpectAnswers({op, Tensor::Of(format, {std::ssize(row)}, row), {0}},
                  {{expected}});
  };
  expect("sum", kInt8, Numbers(1000, -128), -128'000);
  expect("sum", kUInt32, Numbers(3, 4e9), 12e9);
  expect("sum", kInt64, {0x1p62, 0x1p62}, -0x1p63);
  expect("prod", kInt16, {-30'000, 30'000, 30'000}, -27e12);
  expect("prod", kUInt64, {0x1p63, 3}, 0x1p63);
  expect("max", kUInt64, {1, 0x1p63}, 0x1p63);
  expect("argmin", kUInt64, {0x1p63, 1}, 1);
}

TEST(Integers, HaveAMeanAsFloats) {
  const Tensor x = Tensor::Of(kInt32, {2}, {2e9, 2e9});
  ExpectAnswers({.op = "mean", .input = x, .axes = {0}, .dtype = kFloat64},
                {{2e9}});
}

TEST(Bools, AreTrueForAnyByteButZero) {
  Tensor x(kBool, {4});
  x.Write(std::vector<uint64_t>{0, 2, 255, 128});
  ExpectAnswers({"sum", x, {0}}, {{3}});
  ExpectAnswers({"max_with_index", x, {0}}, {{1}, {1}});
  ExpectAnswers({"vecdot", x, {}, false, {x}}, {{0, 1, 1, 1}});
}

TEST(ComplexNumbers, AreReducedPartByPart) {
  // The real parts, then the imaginary ones.
  const Tensor x = Tensor::Of(kComplex64, {2}, {1, kNaN, 3e38, 3e38});
  ExpectAnswers({"sum", x, {0}}, {{kNaN, kInf}});
  ExpectAnswers({"mean", x, {0}}, {{kNaN, 3e38}});
}

TEST(Floats, BecomeIntegersByWayOfInt64) {
  const Tensor x =
      Tensor::Of(kFloat64, {6}, {-1.9, 0.9, 257, kNaN, 1e30, -kInf});
  ExpectAnswers({.op = "sum", .input = x, .dtype = kUInt8},
                {{255, 0, 1, 0, 255, 0}});
  ExpectAnswers({.op = "sum", .input = x, .dtype = kBool}, {Numbers(6, 1)});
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
  for (const double x : {0.0, -0.0, kInf, -kInf}) {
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
