// No stride, broadcast, type or thread count changes a bit of a map.

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/api/treefold.h"
#include "gtest/gtest.h"
#include "tests/conformance/map/map_ops.h"
#include "tests/support/data/cases.h"
#include "tests/support/data/random.h"
#include "tests/support/device/backend.h"
#include "tests/support/device/compute.h"
#include "tests/support/device/lender.h"

namespace treefold::test {
namespace {

// Its product with any float is inexact.
constexpr double kAlpha = 1.0 / 3;

bool OnHost() { return backend::Device().device_type == kDLCPU; }

Tensor Noise(const Format& format, const Shape& shape, Layout layout,
             Random& random) {
  // Only the CPU takes data that is not aligned to its elements.
  if (!OnHost()) layout.offset -= layout.offset % format.bytes;
  Tensor tensor(format, shape, layout);
  std::vector<uint64_t> bits(tensor.size());
  for (uint64_t& each : bits) {
    each = format.is_integer() ? format.Wrap(random.Between(-99, 99))
                               : format.Encode(4 * random.Signed());
  }
  tensor.Write(bits);
  return tensor;
}

// The definition of `add`.
Tensor Sum(const Tensor& x, const Tensor& y, const Format& format,
           const Shape& shape) {
  std::vector<double> sums = x.BroadcastTo(shape).Values();
  const std::vector<double> terms = y.BroadcastTo(shape).Values();
  for (size_t i = 0; i < sums.size(); ++i) {
    sums[i] = format == kFloat64 ? std::fma(kAlpha, terms[i], sums[i])
                                 : std::fma(static_cast<float>(kAlpha),
                                            static_cast<float>(terms[i]),
                                            static_cast<float>(sums[i]));
  }
  return Tensor::Of(format, shape, sums);
}

struct Addition {
  Shape shape;
  Shape x;
  Shape y;
  Layout x_layout;
  Layout y_layout;
  Layout output;
};

void Check(const Addition& c, const Format& format, const Format& x_format,
           const Format& y_format, Random& random) {
  const Tensor x = Noise(x_format, c.x, c.x_layout, random);
  const Tensor y = Noise(y_format, c.y, c.y_layout, random);
  const Call call = {.op = "add",
                     .input = x,
                     .others = {y},
                     .parameter = kAlpha,
                     .dtype = format,
                     .output = c.output,
                     .guard = random.Pick({Guard::kBefore, Guard::kAfter}),
                     .threads = random.Pick({1, 2, 3, 61}),
                     .odd_float_mode = random.OneIn(4)};
  EXPECT_TRUE(Gives(call, {Sum(x, y, format, c.shape)}));
}

class MapOfFloats : public testing::TestWithParam<Format> {
 protected:
  void CheckAll(const std::vector<Addition>& cases) {
    for (const Addition& c : cases) {
      Check(c, GetParam(), GetParam(), GetParam(), random_);
    }
  }

  Random random_{static_cast<uint64_t>(GetParam().mantissa_bits)};
};

INSTANTIATE_TEST_SUITE_P(, MapOfFloats, testing::ValuesIn(kFloatFormats),
                         testing::PrintToStringParamName());

TEST_P(MapOfFloats, TakesLengthsAroundEveryVectorAndBlock) {
  std::vector<int64_t> lengths = AroundPowersOfTwo(1, 1 << 11);
  lengths.insert(lengths.end(), {(1 << 14) + 1, (1 << 18) + 5});
  for (const int64_t n : lengths) CheckAll({{{n}, {n}, {n}}});
}

TEST_P(MapOfFloats, BroadcastsEitherInput) {
  CheckAll({{{}, {}, {}},
            {{0, 5}, {1, 5}, {0, 1}},
            {{1000}, {1000}, {}},
            {{1000}, {1}, {1000}},
            {{37, 264}, {37, 264}, {264}},
            {{37, 264}, {37, 1}, {264}},
            {{2100, 3}, {2100, 3}, {3}},
            {{2100, 3}, {2100, 1}, {2100, 3}},
            {{2100, 33}, {2100, 33}, {2100, 1}},
            {{3, 5, 7, 7}, {3, 5, 7, 7}, {5, 1, 1}},
            {{3, 5, 8, 8}, {3, 5, 8, 8}, {5, 1, 1}}});
}

TEST_P(MapOfFloats, TakesAnyStrides) {
  const Layout transposed = {.inner = {0}};
  const Layout channels_last = {.inner = {1}};
  const Layout misaligned = {.offset = GetParam().bytes + 1};
  const Shape image = {2, 19, 9, 11};
  CheckAll({{{67, 131}, {67, 131}, {67, 131}, transposed},
            {{67, 131}, {67, 131}, {67, 131}, {}, {}, transposed},
            {{5, 1500}, {5, 1500}, {1500}, transposed},
            {image, image, image, channels_last},
            {image, image, {19, 1, 1}, channels_last, {}, channels_last},
            {{40, 64}, {40, 64}, {40, 64}, {.padding = 8}, {.padding = 3}},
            {{300, 2, 3}, {300, 2, 3}, {2, 3}, {.steps = {1, 2, 2}}},
            {{999}, {999}, {999}, {.steps = {-1}}, {.steps = {2}}},
            {{999}, {999}, {999}, {}, {}, {.steps = {-3}}},
            {{1024}, {1024}, {1024}, misaligned, {}, misaligned}});
}

TEST_P(MapOfFloats, RoundsNoInputToTheOutputsType) {
  for (const Format& other : kRealFormats) {
    Check({{9, 72}, {9, 72}, {72}}, GetParam(), GetParam(), other, random_);
    Check({{9, 72}, {9, 1}, {9, 72}}, GetParam(), other, GetParam(), random_);
  }
}

Shape SomeAxesBroadcast(Shape shape, Random& random) {
  for (int64_t& size : shape) size = random.OneIn(3) ? 1 : size;
  shape.erase(shape.begin(), shape.begin() + random.Below(2));
  return shape;
}

TEST_P(MapOfFloats, TakesDrawnCases) {
  for (int i = 0; i < (OnHost() ? 150 : 25); ++i) {
    const Case drawn = DrawCase(i % 25 == 0 ? 300'000 : 5000, random_);
    Addition c = {drawn.shape, drawn.shape,
                  SomeAxesBroadcast(drawn.shape, random_), drawn.input};
    c.y_layout = DrawLayout(c.y, 0, random_);
    c.output = drawn.output;
    if (random_.OneIn(2)) {
      std::swap(c.x, c.y);
      std::swap(c.x_layout, c.y_layout);
    }
    Check(c, GetParam(), GetParam(),
          random_.OneIn(3) ? random_.Among(kRealFormats) : GetParam(), random_);
  }
}

// x += alpha * y, where y is x itself or else a number on the host.
Tensor AddedInPlace(const Tensor& x, const Tensor* number) {
  Tensor result = x;
  const size_t bytes = x.memory().size();
  const DeviceMemory memory = Poisoned(bytes, Guard::kBefore);
  backend::Upload(memory.get(), x.memory().data(), bytes);
  const DLTensor view = ViewOf(x.format(), x.shape(), x.strides(),
                               memory.get() + x.origin(), backend::Device());
  const DLTensor inputs[] = {view, number == nullptr ? view : number->View()};
  const Call settings = {.input = x, .threads = 3};
  Lender lender(settings);
  EXPECT_EQ(lender.Run({.abi_version = TREEFOLD_ABI_VERSION,
                        .op = treefold_find_op("add"),
                        .inputs = inputs,
                        .num_inputs = 2,
                        .outputs = &view,
                        .num_outputs = 1,
                        .parameter = &kAlpha}),
            absl::OkStatus());
  backend::Download(result.memory().data(), memory.get(), bytes);
  return result;
}

TEST_P(MapOfFloats, RunsInPlaceWithItselfOrAHostNumber) {
  const Tensor number = Tensor::Of(kFloat64, {}, {0.1});
  const Shape shape = {130, 72};
  for (const std::string& target : backend::Targets()) {
    backend::UseTarget(target);
    for (const Layout& layout : {Layout{}, Layout{.steps = {-1, 2}}}) {
      const Tensor x = Noise(GetParam(), shape, layout, random_);
      EXPECT_EQ(AddedInPlace(x, nullptr).Read(),
                Sum(x, x, GetParam(), shape).Read());
      EXPECT_EQ(AddedInPlace(x, &number).Read(),
                Sum(x, number, GetParam(), shape).Read());
    }
  }
}

using EveryMap = testing::TestWithParam<MapOp>;

INSTANTIATE_TEST_SUITE_P(, EveryMap, testing::ValuesIn(AllMapOps()),
                         [](const auto& op) {
                           return std::string(op.param.name) + "__narrow";
                         });

// These reach the unrolled loop and its tail, a number for each line, and both
// CUDA kernels.
TEST_P(EveryMap, GivesTheSameBitsInAnyLayout) {
  const MapOp& op = GetParam();
  Random random(op.num_inputs);
  const Shape shape = {5, 88};
  for (const Format& format : {kFloat16, kBFloat16, kFloat32}) {
    const Tensor x = Noise(format, shape, {}, random);
    const Tensor strided = x.With({.inner = {0}, .steps = {1, -1}});
    Call dense = {.op = op.name, .input = x};
    Call scattered = {.op = op.name, .input = strided};
    for (int i = 1; i < op.num_inputs; ++i) {
      const Tensor column = Noise(format, {shape[0], 1}, {}, random);
      dense.others.emplace_back(column.BroadcastTo(shape).With({}));
      scattered.others.emplace_back(column);
    }
    const Outputs expected = Compute(dense);
    EXPECT_TRUE(Gives(scattered, expected));
    scattered.output = {.inner = {0}, .padding = 1};
    EXPECT_TRUE(Gives(scattered, expected));
  }
}

}  // namespace
}  // namespace treefold::test
