// No layout or dtype makes a kernel copy its input: scratch has the bounds of
// docs/c-api.md. That treefold_scratch_bytes foresees what a call asks for is
// checked in every call of the suite.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backend/api/treefold.h"
#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/device/backend.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

void NoParallelFor(void* /*context*/, int64_t /*num_tasks*/,
                   void (* /*task*/)(void*, int64_t), void* /*argument*/) {
  ADD_FAILURE() << "counting scratch ran tasks";
}

// Whether a norm layer's rows may be groups of a channels-last image: a reduced
// axis is contiguous, but not the last one.
bool MayTransposeGroups(const Registered& kernel, const Case& c) {
  const bool is_norm_layer =
      (kernel.op.ends_with("_norm") && kernel.op != "vector_norm") ||
      kernel.op == "norm_backward";
  std::vector<int64_t> reduced;
  for (const int64_t axis : AllAxes(c.shape)) {
    if (Reduces(c.axes, c.shape, axis) && c.shape[axis] > 1) {
      reduced.push_back(StridesOf(c.shape, c.input)[axis]);
    }
  }
  return OnCpu() && is_norm_layer && std::ranges::count(reduced, 1) > 0 &&
         reduced.back() != 1;
}

// No tensor has data, so any size is cheap.
void ExpectLittleScratch(const Registered& kernel, const Case& c, int threads) {
  if (!IsDefined(kernel.method(), c.shape, c.axes)) return;
  const std::vector<int64_t> strides = StridesOf(c.shape, c.input);
  std::vector<DLTensor> inputs = {ViewOf(c.given.value_or(kernel.format),
                                         c.shape, strides, nullptr,
                                         backend::Device())};
  Shape for_rows = RowShape(c.shape, c.axes, /*keepdims=*/false);
  for (const Signature::Input& other : SignatureOf(kernel.op).others) {
    const bool is_labels = other.role == Signature::Role::kLabels;
    if (is_labels && RowLength(c.shape, c.axes) > 1 << 30) return;
    DLTensor& input = inputs.emplace_back(inputs.front());
    input.dtype = (is_labels ? kInt64 : kernel.format).dlpack();
    input.strides = nullptr;
    if (other.is_for_each_element()) continue;
    input.ndim = static_cast<int32_t>(for_rows.size());
    input.shape = for_rows.data();
  }
  treefold_call call = {.abi_version = TREEFOLD_ABI_VERSION,
                        .op = treefold_find_op(kernel.op.c_str()),
                        .inputs = inputs.data(),
                        .num_inputs = static_cast<int32_t>(inputs.size()),
                        .axes = c.axes.data(),
                        .num_axes = static_cast<int32_t>(c.axes.size())};
  if (c.given.has_value()) call.dtype = kernel.format.dlpack();
  if (kernel.parameter.has_value()) call.parameter = &*kernel.parameter;
  treefold_op_info info;
  ASSERT_EQ(treefold_describe_op(call.op, &info), TREEFOLD_OK);
  std::vector<treefold_output_spec> specs(info.num_outputs);
  std::vector<DLTensor> outputs;
  for (treefold_output_spec& spec : specs) {
    ASSERT_EQ(treefold_infer_output(&call, call.num_outputs++, &spec),
              TREEFOLD_OK);
    outputs.push_back(
        {nullptr, backend::Device(), spec.ndim, spec.dtype, spec.shape});
  }
  call.outputs = outputs.data();

  const treefold_resources resources = {.parallel_for = NoParallelFor,
                                        .num_threads = threads};
  size_t bytes = 0;
  ASSERT_EQ(treefold_scratch_bytes(&call, &resources, &bytes), TREEFOLD_OK)
      << treefold_last_error();
  const size_t input_bytes = NumElements(c.shape) * kernel.format.bytes;
  const size_t mebibytes = MayTransposeGroups(kernel, c) ? 1 + 64 : 1;
  ASSERT_LE(bytes, input_bytes / 100 + (threads * mebibytes << 20))
      << absl::StrFormat("shape [%s], strides [%s], axes [%s], %d threads",
                         absl::StrJoin(c.shape, ", "),
                         absl::StrJoin(strides, ", "),
                         absl::StrJoin(c.axes, ", "), threads);
}

TREEFOLD_KERNEL_SUITE(Scratch);

TEST_P(Scratch, IsUnderAHundredthOfTheInputPlusAMebibyteAThread) {
  for (int i = 0; i < (TestsEverything() ? 3000 : 100) && !HasFailure(); ++i) {
    const int64_t elements = int64_t{1} << random().Between(20, 32);
    Case c = DrawCase(elements, random());
    if (i % 4 == 0 && !GetParam().format.is_complex()) {
      c.given = random().Among(kRealFormats);
    }
    ExpectLittleScratch(GetParam(), c, random().Pick({1, 1, 2, 16, 128}));
  }
  for (int64_t rows = 1; rows <= 1 << 28 && !HasFailure(); rows *= 2) {
    for (const Axes& axes : std::vector<Axes>{{0}, {1}}) {
      ExpectLittleScratch(GetParam(), {{rows + 1, (1 << 28) / rows}, axes}, 1);
    }
  }
  // Long columns, in wide batches.
  ExpectLittleScratch(GetParam(), {{75'998, 1991}, {0}}, 16);
  ExpectLittleScratch(GetParam(), {{75, 4'159'118}, {0}}, 128);
  ExpectLittleScratch(GetParam(),
                      {{136, 53, 3321}, {0, 1}, {.steps = {-1, 2, 1}}}, 16);
  for (int64_t pixels = 1 << 10; pixels <= 1 << 22; pixels *= 2) {
    ExpectLittleScratch(GetParam(), {{8, 4, pixels}, {1, 2}, {.inner = {0, 1}}},
                        1);
  }
}

}  // namespace
}  // namespace treefold::test
