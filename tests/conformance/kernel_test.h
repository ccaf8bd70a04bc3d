#ifndef TREEFOLD_TESTS_CONFORMANCE_KERNEL_TEST_H_
#define TREEFOLD_TESTS_CONFORMANCE_KERNEL_TEST_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/data/call.h"
#include "tests/support/data/cases.h"
#include "tests/support/data/formats.h"
#include "tests/support/data/random.h"
#include "tests/support/data/tensor.h"
#include "tests/support/data/values.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {

// A row of the registry, for the device under test, and one of its methods.
struct Registered {
  Method method() const { return {op, parameter}; }

  std::string op;
  Format format;
  std::optional<double> parameter;
};

bool OnCpu();

// Those of the named ops, or else of all.
std::vector<Registered> Registry(std::initializer_list<std::string_view> ops);

std::vector<Registered> OfFloats(std::vector<Registered> kernels);

// Its part of a test's name, such as sum_float32.
void PrintTo(const Registered& kernel, std::ostream* stream);

class KernelTest : public testing::TestWithParam<Registered> {
 protected:
  KernelTest();

  // If its turn never came, it checks one small case of its own.
  void TearDown() override;

  // Whether the op is defined on the case, and it is this kernel's turn.
  // Kernels share out the cases unless TREEFOLD_TEST_EVERYTHING is set.
  bool Takes(const Case& c);

  // From now on it takes one small case in this many, and fewer large ones.
  void TakeOneIn(int count) { rarity_ = count; }
  void TakeUsualShare();

  Tensor MakeInput(const Case& c);

  // Draws whatever the case leaves open.
  Call MakeCall(const Case& c, const Tensor& input);

  // Compares a case that this kernel takes with the oracle.
  void Check(const Case& c);

  // Seeded by the names of the test and the kernel.
  Random& random() { return random_; }

 private:
  Random random_;
  Random turns_;
  int rarity_;
  int offered_ = 0;
  int taken_ = 0;
  int failures_ = 0;
};

#define TREEFOLD_INSTANTIATE(Suite, kernels)                    \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(kernels), \
                           testing::PrintToStringParamName())

// Declares a suite whose TEST_Ps run for each of Registry({...}).
#define TREEFOLD_KERNEL_SUITE(Suite, ...) \
  using Suite = KernelTest;               \
  TREEFOLD_INSTANTIATE(Suite, Registry({__VA_ARGS__}))

#define TREEFOLD_FLOAT_KERNEL_SUITE(Suite, ...) \
  using Suite = KernelTest;                     \
  TREEFOLD_INSTANTIATE(Suite, OfFloats(Registry({__VA_ARGS__})))

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_CONFORMANCE_KERNEL_TEST_H_
