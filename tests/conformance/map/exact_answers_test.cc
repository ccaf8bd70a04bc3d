// Results that programs rely on, which a bound in ulp does not promise.

#include <cmath>
#include <ostream>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/compute.h"

namespace treefold::test {
namespace {

using Numbers = std::vector<double>;

struct ExactAnswers {
  std::string_view op;
  std::vector<Numbers> inputs;
  Numbers expected;
};

void PrintTo(const ExactAnswers& answers, std::ostream* stream) {
  *stream << answers.op << "__float32";
}

Numbers Powers(double base, int first, int last) {
  Numbers powers;
  for (int n = first; n <= last; ++n) powers.push_back(std::pow(base, n));
  return powers;
}

Numbers Integers(int first, int last) {
  Numbers integers;
  for (int n = first; n <= last; ++n) integers.push_back(n);
  return integers;
}

// Every power of a small integer that float32 has.
ExactAnswers IntegerPowers() {
  ExactAnswers answers = {"pow", {{}, {}}};
  for (int x = -100; x <= 100; ++x) {
    for (int y = 0; y <= 24 && std::abs(std::pow(x, y)) <= 0x1p24; ++y) {
      answers.inputs[0].push_back(x);
      answers.inputs[1].push_back(y);
      answers.expected.push_back(std::pow(x, y));
    }
  }
  return answers;
}

std::vector<ExactAnswers> AllAnswers() {
  return {
      {"lerp",
       {{0.1, 1e-9, 1e9, 0.7}, {1e9, 0.3, 1e-9, 0.7}, {0, 0, 1, 0.6}},
       {0.1, 1e-9, 1e-9, 0.7}},
      IntegerPowers(),
      {"exp", {{0}}, {1}},
      {"exp2", {Integers(-149, 127)}, Powers(2, -149, 127)},
      {"expm1", {{-20, -1e30}}, {-1, -1}},
      {"log", {{1}}, {0}},
      {"log2", {Powers(2, -149, 127)}, Integers(-149, 127)},
      {"log10", {Powers(10, 0, 10)}, Integers(0, 10)},
      {"cos", {{0}}, {1}},
      {"erf", {{4, -1e30}}, {1, -1}},
      {"erfc", {{0, -5, 11}}, {1, 2, 0}},
      {"tanh", {{10, -1e30}}, {1, -1}},
      {"sigmoid", {{0, 20, -1e4}}, {0.5, 1, 0}},
      {"silu", {{20.1, -1e4}}, {20.1, -0.0}},
      {"gelu", {{20.1, -1e4}}, {20.1, -0.0}},
      {"gelu_tanh", {{20.1, -1e4}}, {20.1, -0.0}},
      {"mish", {{20.1, -1e4}}, {20.1, -0.0}},
      {"hardsigmoid", {{-3, 0, 3}}, {0, 0.5, 1}},
      {"hardswish", {{3, 3.1}}, {3, 3.1}},
  };
}

using MapAnswers = testing::TestWithParam<ExactAnswers>;

TREEFOLD_INSTANTIATE(MapAnswers, AllAnswers());

TEST_P(MapAnswers, AreExact) {
  const auto tensor = [](const Numbers& numbers) {
    return Tensor::Of(kFloat32, {std::ssize(numbers)}, numbers);
  };
  const auto& [op, inputs, expected] = GetParam();
  const Tensor x = tensor(inputs.front());
  Call call = {.op = op, .input = x};
  for (size_t i = 1; i < inputs.size(); ++i)
    call.others.emplace_back(tensor(inputs[i]));
  EXPECT_TRUE(Gives(call, {tensor(expected)}));
}

}  // namespace
}  // namespace treefold::test
