#include "tests/conformance/kernel_test.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "backend/api/treefold.h"
#include "tests/support/device/backend.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/ops.h"
#include "tests/support/reference/other_inputs.h"

namespace treefold::test {
namespace {

// More failures from one test would only bury the first.
constexpr int kMaxFailures = 3;

// Up to this many elements, a case takes little longer than an empty one.
constexpr int64_t kSmallCase = 1000;

bool IsAmong(std::string_view op, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, op) > 0;
}

// A kernel takes one case in this many. Every reducer runs on the same drivers,
// so a few that use them in different ways take the most.
int RarityOf(const Registered& kernel) {
  const bool is_typical = IsAmong(
      kernel.op, {"sum", "max_with_index", "softmax", "var_mean", "layer_norm",
                  "norm_backward", "cross_entropy_backward"});
  const bool repeats_a_reducer =
      IsAmong(kernel.op, {"argmax", "argmin", "sum_exp", "var", "std",
                          "std_mean", "sum_of_squares", "sum_squared_error",
                          "group_norm", "batch_norm"});
  const Format& format = kernel.format;
  const bool is_common = format == kFloat32 || format == kBFloat16;
  const bool is_converted =
      format == kUInt16 || format == kUInt32 || format == kInt16;
  // The emulator takes longer over a case than all the CPU targets together.
  return (OnCpu() ? 1 : 2) * (is_typical ? 1 : 4) *
         (repeats_a_reducer ? 4 : 1) * (is_common ? 1 : 2) *
         (is_converted ? 2 : 1);
}

int RarityOfSize(int64_t elements) {
  if (elements <= 10'000) return 1;
  if (elements <= 140'000) return 3;
  return elements <= 600'000 ? 6 : 14;
}

uint64_t SeedOf(std::string_view name) {
  uint64_t seed = 0;
  for (const char c : name) seed = Random::Mix(seed + c);
  return seed;
}

uint64_t SeedOfThisTest() {
  return SeedOf(testing::UnitTest::GetInstance()->current_test_info()->name());
}

// Only the CPU takes data that is not aligned to its elements.
Layout Placeable(Layout layout, const Format& format) {
  if (!OnCpu()) layout.offset -= layout.offset % format.bytes;
  return layout;
}

}  // namespace

bool TestsEverything() {
  static const bool kEverything =
      std::getenv("TREEFOLD_TEST_EVERYTHING") != nullptr;
  return kEverything;
}

bool OnCpu() { return backend::Device().device_type == kDLCPU; }

const Pattern& Registered::usual_values() const {
  // A norm of order 0 counts the elements that are not zero.
  return parameter == 0 ? kTruths : *ReferenceOf(op).usual_values;
}

std::vector<std::string> Reductions() {
  std::vector<std::string> names;
  for (int op = 0; op < treefold_num_ops(); ++op) {
    treefold_op_info info;
    treefold_signature signature;
    CHECK_EQ(treefold_describe_op(op, &info), TREEFOLD_OK);
    CHECK_EQ(treefold_describe_signature(op, &signature), TREEFOLD_OK);
    if (std::string_view(signature.kind) == "reduce")
      names.emplace_back(info.name);
  }
  return names;
}

std::vector<Registered> Registry(std::initializer_list<std::string_view> ops) {
  using List = std::vector<Registered>;
  const auto add = [](void* context, const char* op, const char* dtype,
                      const char* device) {
    if (std::string_view(device) != (OnCpu() ? "cpu" : "cuda") ||
        std::ranges::count(References(), op, &Reference::name) == 0) {
      return;
    }
    for (const std::optional<double> parameter : MethodsOf(op)) {
      static_cast<List*>(context)->push_back(
          {op, FindFormat(dtype), parameter});
    }
  };
  List list;
  treefold_list_kernels(add, &list);
  std::erase_if(list, [&](const Registered& kernel) {
    return ops.size() > 0 && !IsAmong(kernel.op, ops);
  });
  return list;
}

std::vector<Registered> OfFloats(std::vector<Registered> kernels) {
  std::erase_if(kernels,
                [](const auto& one) { return !one.format.is_float(); });
  return kernels;
}

std::vector<Registered> SampleOf(std::vector<Registered> kernels, int count,
                                 std::string_view salt) {
  std::erase_if(kernels, [&](const Registered& kernel) {
    const bool is_common_sum =
        kernel.op == "sum" &&
        (kernel.format == kFloat32 || kernel.format == kBFloat16);
    Random random(SeedOf(absl::StrCat(salt, testing::PrintToString(kernel))));
    return !TestsEverything() && !is_common_sum &&
           !random.OneIn(int64_t{count} * RarityOf(kernel));
  });
  return kernels;
}

void PrintTo(const Registered& kernel, std::ostream* stream) {
  *stream << kernel.op << "__";
  if (kernel.parameter.has_value()) {
    *stream << absl::StrReplaceAll(absl::StrCat(*kernel.parameter, "_"),
                                   {{"-", "minus_"}});
  }
  *stream << kernel.format.name;
}

KernelTest::KernelTest()
    : random_(SeedOfThisTest()),
      turns_(random_.Bits()),
      at_start_(random_),
      rarity_(RarityOf(GetParam())) {}

void KernelTest::TakeUsualShare() { rarity_ = RarityOf(GetParam()); }

bool KernelTest::Takes(const Case& c) {
  samples_ = true;
  if (!IsDefined(GetParam().method(), c.shape, c.axes)) return false;
  const int64_t elements = NumElements(c.shape);
  const bool takes =
      chosen_.has_value()
          ? chosen_ == offered_.size()
          : TestsEverything() || turns_.OneIn(rarity_ * RarityOfSize(elements));
  offered_.push_back(elements);
  has_taken_ = has_taken_ || takes;
  return takes;
}

void KernelTest::TearDown() {
  if (!samples_ || has_taken_) return;
  ASSERT_FALSE(offered_.empty()) << "the op is defined on none of the cases";
  const int64_t limit = std::max(std::ranges::min(offered_), kSmallCase);
  do {
    chosen_ = turns_.Below(std::ssize(offered_));
  } while (offered_[*chosen_] > limit);
  offered_.clear();
  random_ = at_start_;  // So that the same cases are offered.
  TestBody();
  chosen_.reset();
  EXPECT_TRUE(has_taken_);
}

Tensor KernelTest::MakeInput(const Case& c) {
  // An unusual row can hide a fault, so there must be others beside it.
  const bool mixed = NumElements(c.shape) >= 5 * RowLength(c.shape, c.axes) &&
                     random_.OneIn(3);
  const Pattern& usual = mixed ? kMixed : GetParam().usual_values();
  const Format format = c.given.value_or(GetParam().format);
  Tensor input(format, c.shape, Placeable(c.input, format));
  Fill(input, c.axes, c.pattern == nullptr ? usual : *c.pattern, random_);
  return input;
}

Call KernelTest::MakeCall(const Case& c, const Tensor& input) {
  const auto& [op, format, parameter] = GetParam();
  // Only a buffer that starts at the guard has the alignment asked for.
  const bool placed = c.input.offset != 0 || c.output.offset != 0;
  Call call = {
      .op = op,
      .input = input,
      .axes = c.axes,
      .keepdims = random_.OneIn(4),
      .parameter = parameter,
      .max_outputs = random_.Pick({1, 2, 3, 4, 4, 4}),
      .output = c.output,
      .guard = placed || random_.OneIn(4) ? Guard::kBefore : Guard::kAfter,
      .threads = random_.Pick({1, 1, 2, 3, 8, 61})};
  if (c.given.has_value()) call.dtype = format;
  // Rounding to 16 bits would hide most faults in the tree.
  if (format.is_float() && !random_.OneIn(4)) {
    call.floats = random_.OneIn(8) ? format : format.accumulator();
  }
  // An index must fit its type.
  if (random_.OneIn(5)) {
    const Format& integers = random_.Among(kIntegerFormats);
    if (RowLength(c.shape, c.axes) <= Integer{integers.highest()}) {
      call.integers = integers;
    }
  }
  const Signature& signature = SignatureOf(op);
  if (!signature.parameters.empty() && !signature.parameter_picks_method &&
      random_.OneIn(2)) {
    call.parameter = random_.Among(signature.parameters);
  }
  Case placed_case = c;
  placed_case.input = Placeable(c.input, input.format());
  DrawOtherInputs(placed_case, call, random_);
  return call;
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
