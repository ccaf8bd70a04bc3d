#include "tests/conformance/kernel_test.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "backend/api/treefold.h"
#include "tests/support/backend.h"
#include "tests/support/compute.h"
#include "tests/support/oracle.h"

namespace treefold::test {
namespace {

// More failures from one test would only bury the first.
constexpr int kMaxFailures = 3;

// One kernel in this many takes a case. Each is odd, so turns move across the
// dtypes as well as the ops.
int KernelsPerTurn(int64_t elements) {
  static const bool kEverything =
      std::getenv("TREEFOLD_TEST_EVERYTHING") != nullptr;
  if (kEverything || elements <= 10'000) return 1;
  if (elements <= 140'000) return 3;
  return elements <= 600'000 ? 5 : 11;
}

uint64_t SeedOfThisTest() {
  uint64_t seed = 0;
  const std::string_view name =
      testing::UnitTest::GetInstance()->current_test_info()->name();
  for (const char c : name) seed = Random::Mix(seed + c);
  return seed;
}

}  // namespace

std::vector<Registered> Registry(std::initializer_list<std::string_view> ops) {
  using List = std::vector<Registered>;
  const auto add = [](void* context, const char* op, const char* dtype,
                      const char* device) {
    const std::string_view wanted =
        backend::Device().device_type == kDLCPU ? "cpu" : "cuda";
    if (device != wanted) return;
    List& list = *static_cast<List*>(context);
    list.push_back({op, FindFormat(dtype), static_cast<int>(list.size())});
  };
  List list;
  treefold_list_kernels(add, &list);
  std::erase_if(list, [&](const Registered& kernel) {
    return ops.size() > 0 && std::ranges::count(ops, kernel.op) == 0;
  });
  return list;
}

void PrintTo(const Registered& kernel, std::ostream* stream) {
  *stream << kernel.op << '_' << kernel.format.name;
}

KernelTest::KernelTest()
    : random_(SeedOfThisTest()), turn_(GetParam().number) {}

bool KernelTest::Takes(const Case& c) {
  return ++turn_ % KernelsPerTurn(NumElements(c.shape)) == 0 &&
         IsDefined(GetParam().op, c.shape, c.axes);
}

Tensor KernelTest::MakeInput(const Case& c) {
  // An unusual row can hide a fault, so there must be others beside it.
  const bool mixed = NumElements(c.shape) >= 5 * RowLength(c.shape, c.axes) &&
                     random_.OneIn(3);
  const Pattern& usual = mixed ? kMixed : kOrdinary;
  Tensor input(GetParam().format, c.shape, c.input);
  Fill(input, c.axes, c.pattern == nullptr ? usual : *c.pattern, random_);
  return input;
}

Call KernelTest::MakeCall(const Case& c, const Tensor& input) {
  // Only a buffer that starts at the guard has the alignment asked for.
  const bool placed = c.input.offset != 0 || c.output.offset != 0;
  return {.op = GetParam().op,
          .input = input,
          .axes = c.axes,
          .keepdims = random_.OneIn(4),
          // Rounding to 16 bits would hide most faults in the tree.
          .wide = !random_.OneIn(4),
          .output = c.output,
          .guard = placed || random_.OneIn(4) ? Guard::kBefore : Guard::kAfter,
          .threads = random_.Pick({1, 1, 2, 3, 8, 61})};
}

void KernelTest::Check(const Case& c) {
  if (failures_ == kMaxFailures || !Takes(c)) return;
  const Tensor input = MakeInput(c);
  const Call call = MakeCall(c, input);
  const testing::AssertionResult result = Gives(call, Oracle(call));
  EXPECT_TRUE(result) << "The values are "
                      << (c.pattern == nullptr ? "usual" : c.pattern->name);
  if (!result) ++failures_;
}

}  // namespace treefold::test
