// Every kernel against the oracle, bit for bit, at sizes that straddle every
// vector, tile, block and chunk.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"

namespace treefold::test {
namespace {

std::vector<int64_t> Range(int64_t first, int64_t last) {
  std::vector<int64_t> sizes(last - first + 1);
  std::iota(sizes.begin(), sizes.end(), first);
  return sizes;
}

// Small enough for compute-sanitizer, or a first look.
TREEFOLD_KERNEL_SUITE(Quick);

TEST_P(Quick, EveryKindOfKernel) {
  for (Case c : EveryKindOfKernel()) {
    TakeOneIn(1);
    Check(c);
    TakeUsualShare();
    c.input.offset = GetParam().format.bytes;
    c.pattern = &kMixed;
    Check(c);
    c.output.offset = 8;
    c.input.padding = 1;
    c.pattern = nullptr;
    Check(c);
  }
}

TREEFOLD_KERNEL_SUITE(Rows);

TEST_P(Rows, One) {
  for (const int64_t length : Range(0, 130)) Check({{length}, {0}});
  for (const int64_t length : AroundPowersOfTwo(256, 1 << 19)) {
    Check({{length}, {0}});
  }
}

// The last subtree at each level is whole, partial or absent.
TEST_P(Rows, BetweenPowersOfTwo) {
  for (int power = 32; power <= 1 << 16; power *= 2) {
    Check({{int64_t{3} * power}, {0}});
    Check({{random().Between(4, 7) * power + random().Between(-1, 1)}, {0}});
    Check({{random().Between(4 * power, 8 * power)}, {0}});
  }
}

TEST_P(Rows, Few) {
  for (const int64_t length : AroundPowersOfTwo(2, 1 << 18)) {
    Check({{random().Between(2, length < 1 << 16 ? 5 : 2), length}, {-1}});
  }
}

TEST_P(Rows, ManyShort) {
  for (const int64_t length : Range(0, 70)) {
    Check({{random().Between(17, 140), length}, {1}});
  }
  for (const int64_t rows : AroundPowersOfTwo(8, 1024)) {
    Check({{rows, random().Between(2, 9)}, {1}});
  }
  for (const int64_t length : {2, 3, 4, 7, 12}) Check({{20'011, length}, {1}});
}

TEST_P(Rows, ManyLong) {
  for (const int64_t length : AroundPowersOfTwo(128, 4096)) {
    Check({{random().Between(17, 33), length}, {1}});
  }
  for (const int64_t length : {96, 100, 200, 384, 768, 1500}) {
    Check({{random().Between(33, 90), length}, {1}});
  }
  Check({{600, 1100}, {1}});
  Check({{140, 9000}, {1}});
}

TEST_P(Rows, Padded) {
  for (const int64_t length : {1, 2, 3, 4, 8, 13, 16, 32, 50, 256, 1027}) {
    for (const int64_t padding : {int64_t{1}, 8 - length % 8}) {
      const int64_t rows = length < 256 ? 37 : 5;
      Check({{rows, length}, {1}, {.padding = padding}});
      Check({{rows, length}, {1}, {}, {.padding = padding}});
    }
  }
}

TREEFOLD_SAMPLED_KERNEL_SUITE(HugeRows, 5);

TEST_P(HugeRows, OfMillions) {
  Check({{(1 << 21) + 1}, {0}});
  Check({{3'333'333}, {0}});
  Check({{2, (1 << 20) + 77}, {1}});
}

TREEFOLD_KERNEL_SUITE(Alignment);

TEST_P(Alignment, OfInputAndOutput) {
  const int size = GetParam().format.bytes;
  const int output_size = std::max(size, 2);
  for (int in = 0; in < 16; in += size) {
    for (int out = 0; out < 16; out += output_size) {
      const Layout input = {.offset = 16 + in};
      const Layout output = {.offset = 16 + out};
      Check({{9, random().Between(2, 40)}, {1}, input, output});
      Check({{2, random().Between(500, 1200)}, {1}, input, output});
      Check({{19, random().Pick({4, 8, 40, 67})}, {0}, input, output});
    }
  }
}

TEST_P(Alignment, OfLongRows) {
  const int size = GetParam().format.bytes;
  for (int in = size; in < std::max(16, 2 * size); in += size) {
    for (const int64_t length : {4096, 33'000, 262'144 + in}) {
      const int out = random().Pick({in, 0, 16 - in});
      Check({{length}, {0}, {.offset = in}, {.offset = out}});
    }
  }
}

TEST_P(Alignment, AnywhereInACacheLine) {
  const std::vector<Case> cases = EveryKindOfKernel();
  for (int offset = 1; offset < 64; ++offset) {
    Case c = random().Among(cases);
    c.input.offset = offset;
    c.output.offset = random().Between(0, 63);
    Check(c);
  }
}

TREEFOLD_KERNEL_SUITE(Columns);

TEST_P(Columns, Narrow) {
  const std::vector<int64_t> heights = AroundPowersOfTwo(2, 512);
  for (const int64_t width : Range(2, 17)) {
    for (const int64_t height : heights) {
      if (random().OneIn(2)) Check({{height, width}, {0}});
    }
  }
}

TEST_P(Columns, NarrowAndTall) {
  for (const int64_t height : AroundPowersOfTwo(1024, 1 << 17)) {
    Check({{height, random().Between(2, height < 1 << 15 ? 17 : 4)}, {0}});
  }
  Check({{(1 << 20) + 3, 2}, {0}});
}

TEST_P(Columns, OfEveryHeight) {
  for (const int64_t height : Range(0, 70)) {
    Check({{height, random().Between(18, 140)}, {0}});
  }
}

TEST_P(Columns, AroundTiles) {
  for (const int64_t width : AroundPowersOfTwo(32, 256)) {
    for (const int64_t height : {2, 15, 16, 17, 32, 33, 100}) {
      Check({{height, width}, {0}});
    }
  }
  for (const int64_t height : AroundPowersOfTwo(128, 8192)) {
    Check({{height, random().Pick({24, 32, 33, 40, 64})}, {0}});
  }
}

TEST_P(Columns, Wide) {
  for (const int64_t width : AroundPowersOfTwo(512, 16'384)) {
    Check({{random().Between(2, width < 4096 ? 35 : 7), width}, {0}});
  }
  Check({{300, 1100}, {0}});
  Check({{1100, 1032}, {0}});
  Check({{3, 100'003}, {0}});
}

TEST_P(Columns, MiddleAxisOrPadded) {
  for (const int64_t width : {2, 3, 8, 13, 16, 33, 64, 100}) {
    for (const int64_t height : {2, 7, 33, 130}) {
      Check({{random().Between(2, 5), height, width}, {1}});
      Check({{height, width}, {0}, {.padding = random().Pick({1, 8})}});
      Check({{height, width}, {0}, {}, {.padding = 3}});
    }
  }
  Check({{9, 70, 210}, {1}});
  Check({{2, 20'000, 3}, {1}});
  Check({{3000, 5, 3}, {1}});
}

TREEFOLD_KERNEL_SUITE(Strides);

TEST_P(Strides, EverySetOfAxes) {
  const Shape shape = {3, 5, 6, 19};
  const Layout channels_last = {.inner = {1}};
  for (int set = 0; set < 16; ++set) {
    Axes axes = AllAxes(shape);
    std::erase_if(axes, [&](int64_t axis) { return (set >> axis & 1) == 0; });
    Check({shape, axes});
    Check({shape, axes, channels_last});
    Check({shape, axes, channels_last, channels_last});
    Check({shape, axes, {.inner = {3, 2, 1, 0}}});
    Check({shape, axes, {.steps = {1, 2, -1, 1}, .padding = 5}});
  }
}

TEST_P(Strides, ShortInnerKeptAxis) {
  for (const int64_t length : {2, 5, 16, 40}) {
    Check({{random().Between(32, 1500), length, random().Between(2, 4)}, {1}});
    Check({{3, 70, 2, length}, {3}, {.steps = {2, 3, 2, 1}, .padding = 1}});
  }
}

TEST_P(Strides, Transposed) {
  for (const Shape& shape : std::vector<Shape>{{2, 3},
                                               {16, 16},
                                               {33, 65},
                                               {3, 3001},
                                               {3001, 3},
                                               {257, 255},
                                               {700, 800}}) {
    for (const Axes& axes : std::vector<Axes>{{0}, {1}, {0, 1}}) {
      Check({shape, axes, {.inner = {0}}, {.inner = {random().Below(2)}}});
    }
  }
}

TEST_P(Strides, AxesReversedInMemory) {
  const Layout reversed = {.inner = {3, 2, 1, 0}};
  for (const Shape& shape :
       std::vector<Shape>{{16, 5, 13, 18}, {5, 3, 7, 9}, {35, 2, 50, 51}}) {
    Check({shape, {0, 2, 3}, reversed, reversed});
    Check({shape, {0, 1, 2, 3}, reversed});
  }
}

TEST_P(Strides, SlicedReversedAndBroadcast) {
  for (const int64_t outer : {-2, -1, 0, 1, 3}) {
    for (const int64_t inner : {-3, -1, 0, 1, 2}) {
      for (const Axes& axes : std::vector<Axes>{{0}, {1}, {0, 1}}) {
        const Shape shape = {random().Between(2, 40), random().Between(2, 150)};
        Check({shape, axes, {.steps = {outer, inner}}});
      }
    }
  }
}

TEST_P(Strides, Long) {
  for (const int64_t length : AroundPowersOfTwo(256, 1 << 18)) {
    Check({{length}, {0}, {.steps = {random().Pick({-1, 2, -3})}}});
  }
  Check({{100'000}, {0}, {.steps = {0}}});
  Check({{3, 40'000}, {0, 1}, {.padding = 1}});
  Check({{40'000, 3}, {0, 1}, {.padding = 1}});
}

TEST_P(Strides, OverlappingWindows) {
  for (const int64_t window : {2, 5, 32, 100}) {
    for (const Axes& axes : std::vector<Axes>{{0}, {1}, {0, 1}}) {
      Check({{70, window}, axes, {.padding = 1 - window}});
    }
  }
}

TEST_P(Strides, OfOutputs) {
  for (Case c : EveryKindOfKernel()) {
    c.output = {.steps = {random().Pick({-1, 2}), random().Pick({-1, 1, 3})}};
    Check(c);
    c.output = {.inner = {0}};
    Check(c);
  }
}

std::vector<Registered> ThatTakeAnyAxes() {
  std::vector<Registered> kernels = Registry({});
  std::erase_if(kernels, [](const Registered& kernel) {
    return SignatureOf(kernel.op).one_axis_or_all;
  });
  return kernels;
}

using Channels = KernelTest;
TREEFOLD_INSTANTIATE(Channels, ThatTakeAnyAxes());

TEST_P(Channels, OfImages) {
  for (const Shape& shape : std::vector<Shape>{{8, 5, 13, 13},
                                               {4, 3, 16, 16},
                                               {33, 17, 1, 2},
                                               {9, 24, 19, 21},
                                               {3, 2, 150, 151},
                                               {20, 30, 29, 30}}) {
    Check({shape, {0, 2, 3}});
    Check({shape, {3, 0, -2}, {.inner = {1}}});
  }
}

// Runs that end anywhere in a vector, for any number of rows left over.
TEST_P(Channels, Many) {
  for (int64_t channels = 16; channels <= 36; ++channels) {
    Check({{random().Between(2, 9), channels, random().Between(64, 130)},
           {0, 2}});
  }
  Check({{40, 19, 555}, {0, 2}, {.steps = {-1, 1, 1}, .padding = 3}});
}

TREEFOLD_SAMPLED_KERNEL_SUITE(Images, 1);

// Too long for one tile, so that segments end anywhere in a slab of channels.
TEST_P(Images, WithChannelsLastAreReducedWhole) {
  TakeOneIn(1);
  for (const Shape& shape : std::vector<Shape>{{2, 3, 150, 151},
                                               {1, 20, 61, 63},
                                               {2, 37, 45, 47},
                                               {1, 9, 131, 133}}) {
    Check({shape, {0, 1, 2, 3}, {.inner = {1}}});
    Check({shape, {1, 2, 3}, {.inner = {1}}, {.inner = {1}}});
  }
}

TREEFOLD_KERNEL_SUITE(Shapes);

TEST_P(Shapes, NoAxes) {
  for (const Shape& shape :
       std::vector<Shape>{{}, {1}, {1, 1}, {100}, {7, 33}, {40'000}}) {
    Check({.shape = shape, .pattern = &kMixed});
    Check({shape, {}, {.inner = {0}, .steps = {-2}}});
  }
}

TEST_P(Shapes, AxesOfOne) {
  for (const Shape& shape : std::vector<Shape>{
           {1, 1, 1}, {1, 50, 1}, {50, 1, 1}, {1, 1, 50}, {9, 1, 50}}) {
    for (const Axes& axes :
         std::vector<Axes>{{0}, {1}, {2}, {0, 2}, {0, 1, 2}}) {
      Check({shape, axes});
    }
  }
}

TEST_P(Shapes, Empty) {
  for (const Shape& shape :
       std::vector<Shape>{{0, 0}, {3, 0}, {0, 3}, {0, 5000}, {5000, 0}}) {
    for (const Axes& axes : std::vector<Axes>{{}, {0}, {-1}, {0, 1}}) {
      Check({shape, axes});
      Check({shape, axes, {.steps = {-1, 2}, .padding = 3}, {.steps = {-2}}});
    }
  }
  Check({{4, 0, 5}, {1}});
  Check({{4, 0, 5}, {0, 2}});
}

TEST_P(Shapes, Rank64) {
  Shape shape(64, 1);
  Axes alternate;
  for (int axis = 63; axis >= 0; axis -= 6) {
    shape[axis] = 2;
    if (axis % 12 == 3) alternate.push_back(axis);
  }
  Layout backwards = {.inner = AllAxes(shape)};
  std::ranges::reverse(backwards.inner);
  for (const Axes& axes : {Axes{63}, Axes{-64}, alternate, AllAxes(shape)}) {
    Check({shape, axes});
    Check({shape, axes, backwards});
  }
}

TREEFOLD_FLOAT_KERNEL_SUITE(Values);

TEST_P(Values, Unusual) {
  for (const Pattern& pattern : UnusualPatterns()) {
    for (Case c : EveryKindOfKernel()) {
      c.pattern = &pattern;
      Check(c);
    }
  }
}

// Far down a column, positions are taken only where a value wins.
TREEFOLD_FLOAT_KERNEL_SUITE(TallColumns, "max_with_index", "min_with_index",
                            "nanargmax");

TEST_P(TallColumns, KeepTheFirstOfEqualsAndTheSignOfZero) {
  TakeOneIn(1);
  for (const Pattern& pattern : UnusualPatterns()) {
    Check({{random().Between(600, 1100), random().Between(17, 40)},
           {0},
           {},
           {},
           &pattern});
  }
}

// In a long row of ordinary values, one wrong grouping seldom reaches the sum.
// Every reducer runs on the same drivers, so sums speak for them all.
TREEFOLD_FLOAT_KERNEL_SUITE(Tree, "sum");

TEST_P(Tree, IsKeptAtEveryLevel) {
  for (int size = 256; size <= 1 << 18; size *= 2) {
    for (int trial = 0; trial < 16; ++trial) {
      const int64_t length = random().Between(size, 2 * size);
      const int64_t rows = size < 1 << 15 ? 4 : 2;
      const Pattern* pattern = trial % 4 == 0 ? &kAbsorbing : &kSparse;
      Check({{length}, {0}, {}, {}, pattern});
      Check({{rows, length}, {1}, {}, {}, pattern});
      Check({{length, rows}, {0}, {}, {}, pattern});
      Check({{length / 64, 67}, {0}, {}, {}, pattern});
      Check({{length / 64, 67}, {0, 1}, {.inner = {0}}, {}, pattern});
    }
  }
}

TREEFOLD_KERNEL_SUITE(Drawn);

TEST_P(Drawn, InAnyLayout) {
  for (int i = 0; i < 200; ++i) Check(DrawCase(32 << i % 9, random()));
}

TREEFOLD_SAMPLED_KERNEL_SUITE(DrawnLarge, 1);

TEST_P(DrawnLarge, InAnyLayout) {
  TakeOneIn(1);
  for (int i = 0; i < 20; ++i) Check(DrawCase(300'000, random()));
}

}  // namespace
}  // namespace treefold::test
