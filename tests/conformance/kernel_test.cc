#include "tests/conformance/kernel_test.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "backend/api/treefold.h"
#include "tests/support/device/backend.h"
#include "tests/support/device/compute.h"
#include "tests/support/reference/other_inputs.h"

namespace treefold::test {
namespace {

// More failures from one test would only bury the first.
constexpr int kMaxFailures = 3;

bool IsAmong(std::string_view op, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, op) > 0;
}

bool IsReduction(const char* op) {
  treefold_signature signature;
  return treefold_describe_signature(treefold_find_op(op), &signature) ==
             TREEFOLD_OK &&
         std::string_view(signature.kind) == "reduce";
}

// A kernel takes one case in this many. Every reducer runs on the same drivers,
// so a few that use them in different ways take the most.
int RarityOf(const Registered& kernel) {
  const bool leads = IsAmong(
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
  return (OnCpu() ? 1 : 2) * (leads ? 1 : 4) * (repeats_a_reducer ? 4 : 1) *
         (is_common ? 1 : 2) * (is_converted ? 2 : 1);
}

int RarityOfSize(int64_t elements) {
  if (elements <= 10'000) return 1;
  if (elements <= 140'000) return 3;
  return elements <= 600'000 ? 6 : 14;
}

// One that shows the op's faults: most products of ordinary values are 0.
const Pattern& UsualPattern(const Registered& kernel) {
  if (kernel.op == "prod") return kFactors;
  if (kernel.op.starts_with("nan")) return kWithGaps;
  const bool tests_truth =
      IsAmong(kernel.op, {"any", "all", "count_nonzero"}) ||
      kernel.parameter == 0;
  return tests_truth ? kTruths : kOrdinary;
}

uint64_t SeedOfThisTest() {
  uint64_t seed = 0;
  const std::string_view name =
      testing::UnitTest::GetInstance()->current_test_info()->name();
  for (const char c : name) seed = Random::Mix(seed + c);
  return seed;
}

// Only the CPU takes data that is not aligned to its elements.
Layout Placeable(Layout layout, const Format& format) {
  if (!OnCpu()) layout.offset -= layout.offset % format.bytes;
  return layout;
}

}  // namespace

bool OnCpu() { return backend::Device().device_type == kDLCPU; }

std::vector<Registered> Registry(std::initializer_list<std::string_view> ops) {
  using List = std::vector<Registered>;
  const auto add = [](void* context, const char* op, const char* dtype,
                      const char* device) {
    if (std::string_view(device) != (OnCpu() ? "cpu" : "cuda") ||
        !IsReduction(op)) {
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

void PrintTo(const Registered& kernel, std::ostream* stream) {
  *stream << kernel.op << '_';
  if (kernel.parameter.has_value()) {
    *stream << absl::StrReplaceAll(absl::StrCat(*kernel.parameter, "_"),
                                   {{"-", "minus_"}});
  }
  *stream << kernel.format.name;
}

KernelTest::KernelTest()
    : random_(SeedOfThisTest()),
      turns_(random_.Bits()),
      rarity_(RarityOf(GetParam())) {}

void KernelTest::TakeUsualShare() { rarity_ = RarityOf(GetParam()); }

bool KernelTest::Takes(const Case& c) {
  static const bool kEverything =
      std::getenv("TREEFOLD_TEST_EVERYTHING") != nullptr;
  const int rarity = rarity_ * RarityOfSize(NumElements(c.shape));
  const bool takes = (kEverything || turns_.OneIn(rarity)) &&
                     IsDefined(GetParam().method(), c.shape, c.axes);
  ++offered_;
  if (takes) ++taken_;
  return takes;
}

void KernelTest::TearDown() {
  TakeOneIn(1);
  while (offered_ > 0 && taken_ == 0) Check(DrawCase(1000, random_));
}

Tensor KernelTest::MakeInput(const Case& c) {
  // An unusual row can hide a fault, so there must be others beside it.
  const bool mixed = NumElements(c.shape) >= 5 * RowLength(c.shape, c.axes) &&
                     random_.OneIn(3);
  const Pattern& usual = mixed ? kMixed : UsualPattern(GetParam());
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
