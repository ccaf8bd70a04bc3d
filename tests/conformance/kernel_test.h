#ifndef TREEFOLD_TESTS_CONFORMANCE_KERNEL_TEST_H_
#define TREEFOLD_TESTS_CONFORMANCE_KERNEL_TEST_H_

#include <cstddef>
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
  const Pattern& usual_values() const;

  std::string op;
  Format format;
  std::optional<double> parameter;
};

bool OnCpu();

// Whether TREEFOLD_TEST_EVERYTHING is set.
bool TestsEverything();

// The catalog's ops of the kind "reduce".
std::vector<std::string> Reductions();

// Those of the named ops, or else of every reduction that has a Reference.
std::vector<Registered> Registry(std::initializer_list<std::string_view> ops);

std::vector<Registered> OfFloats(std::vector<Registered> kernels);

// For a test whose cases are all large, so that not every kernel can have one.
// Keeps one in `count` of the kernels that take the most cases, fewer of the
// others, and each float32 and bfloat16 sum; or all, with
// TREEFOLD_TEST_EVERYTHING. Each `salt` makes another choice.
std::vector<Registered> SampleOf(std::vector<Registered> kernels, int count,
                                 std::string_view salt);

// Its part of a test's name, such as sum__float32. The two underscores tell
// `*/sum__*` from sum_exp's tests.
void PrintTo(const Registered& kernel, std::ostream* stream);

class KernelTest : public testing::TestWithParam<Registered> {
 protected:
  KernelTest();

  // If the draw left this kernel none of the test's cases, runs the test again
  // and takes one of the smallest. Fails if the op is defined on none.
  void TearDown() override;
  void TestBody() override = 0;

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
  Random at_start_;  // Of `random_`.
  int rarity_;
  // The number of elements in each case that the op is defined on.
  std::vector<int64_t> offered_;
  bool samples_ = false;
  bool has_taken_ = false;
  // In a second run, the position in `offered_` of the one case to take.
  std::optional<size_t> chosen_;
  int failures_ = 0;
};

#define TREEFOLD_INSTANTIATE(Suite, kernels)                    \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(kernels), \
                           testing::PrintToStringParamName())

// Declares a suite whose TEST_Ps run for each of Registry({...}).
#define TREEFOLD_KERNEL_SUITE(Suite, ...) \
  using Suite = KernelTest;               \
  TREEFOLD_INSTANTIATE(Suite, Registry({__VA_ARGS__}))

// The same for large cases: a sample of the kernels, which each take at least
// one.
#define TREEFOLD_SAMPLED_KERNEL_SUITE(Suite, count) \
  using Suite = KernelTest;                         \
  TREEFOLD_INSTANTIATE(Suite, SampleOf(Registry({}), count, #Suite))

#define TREEFOLD_FLOAT_KERNEL_SUITE(Suite, ...) \
  using Suite = KernelTest;                     \
  TREEFOLD_INSTANTIATE(Suite, OfFloats(Registry({__VA_ARGS__})))

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_CONFORMANCE_KERNEL_TEST_H_
