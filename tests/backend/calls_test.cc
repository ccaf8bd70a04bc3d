// Each bad call gets a status and a message that name the cause, and writes
// nothing.

#include <cstddef>
#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "backend/api/treefold.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/backend/call_fixture.h"

namespace treefold::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Calls = CallFixture;

TEST_F(Calls, WorkWithNoResources) {
  ASSERT_EQ(treefold_run(&call, nullptr), TREEFOLD_OK);
  EXPECT_THAT(values, ElementsAre(3, 6));
  EXPECT_THAT(indices, ElementsAre(1, 0));
}

TEST_F(Calls, TakePinnedMemoryAsTheCpus) {
  input.device.device_type = kDLCUDAHost;
  ASSERT_EQ(RunCall(), TREEFOLD_OK);
  EXPECT_THAT(values, ElementsAre(3, 6));
}

TEST_F(Calls, InferOutputsWithoutData) {
  input.data = nullptr;
  call.outputs = nullptr;
  call.keepdims = 1;
  treefold_output_spec spec;
  ASSERT_EQ(treefold_infer_output(&call, 1, &spec), TREEFOLD_OK);
  EXPECT_EQ(FindFormat(spec.dtype), kInt64);
  EXPECT_THAT(Shape(spec.shape, spec.shape + spec.ndim), ElementsAre(2, 1));
  for (const int output : {-1, 2}) {
    EXPECT_EQ(treefold_infer_output(&call, output, &spec),
              TREEFOLD_INVALID_ARGUMENT);
  }
}

TEST_F(Calls, RejectBadAxes) {
  call.num_axes = 2;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "axis 1 is repeated");
  axes[1] = -3;
  ExpectError(TREEFOLD_AXIS_OUT_OF_RANGE, "axis -3 is outside [-2, 2)");
  call.num_axes = 0;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "one axis or all");
  call.num_axes = -2;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "num_axes -2");
}

TEST_F(Calls, RejectAnEmptyMaximum) {
  shape[1] = 0;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "of no elements");
}

TEST_F(Calls, NameAnUnsupportedDType) {
  for (const auto& [dtype, name] :
       std::vector<std::pair<DLDataType, std::string>>{
           {{kDLInt, 64, 1}, "int64"},
           {{kDLUInt, 8, 1}, "uint8"},
           {{kDLBool, 8, 1}, "bool"},
           {{kDLComplex, 64, 1}, "complex64"},
           {{kDLFloat, 32, 4}, "4 lanes"},
           {{200, 8, 1}, "code 200"}}) {
    input.dtype = dtype;
    ExpectError(TREEFOLD_UNSUPPORTED, name);
  }
}

TEST_F(Calls, RejectOtherDevices) {
  input.device.device_type = kDLMetal;
  ExpectError(TREEFOLD_UNSUPPORTED, "neither CPU nor CUDA");
}

TEST_F(Calls, ReportAnAbsentGpu) {
  input.device = outputs[0].device = outputs[1].device = {kDLCUDA, 999};
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "get_scratch is null");
  resources.get_scratch = [](void*, size_t) -> void* { return nullptr; };
  EXPECT_EQ(RunCall(), TREEFOLD_DEVICE_ERROR);
  EXPECT_THAT(treefold_last_error(), testing::ContainsRegex("cuda|CUDA"));
}

TEST_F(Calls, CheckEveryOutputBeforeWritingAny) {
  outputs[1].dtype = kFloat64.dlpack();
  ExpectError(TREEFOLD_UNSUPPORTED, "output 1 of max_with_index must be int64");
  outputs[1].dtype = kInt64.dlpack();
  outputs[1].device = {kDLCUDA, 0};
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "must be on cpu:0, not cuda:0");
  outputs[1].ndim = 0;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "must have shape [2], not []");
}

TEST_F(Calls, RejectOverlap) {
  outputs[1].data = values.data();
  ExpectError(TREEFOLD_OVERLAP, "output 1 shares memory with another output");
  outputs[0].data = &matrix.back();
  ExpectError(TREEFOLD_OVERLAP, "output 0 shares memory with the input");
  output_strides[0] = 0;
  ExpectError(TREEFOLD_OVERLAP, "elements of output 0 share memory");
  EXPECT_EQ(matrix.back(), 4);
}

TEST_F(Calls, RejectNulls) {
  const auto without = [&](auto*& pointer, std::string_view text) {
    auto* const saved = std::exchange(pointer, nullptr);
    ExpectError(TREEFOLD_INVALID_ARGUMENT, text);
    pointer = saved;
  };
  without(call.inputs, "inputs is null");
  without(call.outputs, "outputs is null");
  without(call.axes, "axes is null");
  without(input.shape, "shape is null");
  without(input.data, "no data");
  without(outputs[1].data, "no data");
  EXPECT_EQ(treefold_run(nullptr, nullptr), TREEFOLD_INVALID_ARGUMENT);
  EXPECT_EQ(treefold_infer_output(&call, 0, nullptr),
            TREEFOLD_INVALID_ARGUMENT);
  EXPECT_EQ(treefold_scratch_bytes(&call, nullptr, nullptr),
            TREEFOLD_INVALID_ARGUMENT);
}

TEST_F(Calls, RejectFieldsOutOfRange) {
  const auto with = [&](int32_t& field, int32_t value, std::string_view text) {
    const int32_t saved = std::exchange(field, value);
    ExpectError(TREEFOLD_INVALID_ARGUMENT, text);
    field = saved;
  };
  with(call.abi_version, 0, "abi_version 0");
  with(call.abi_version, TREEFOLD_ABI_VERSION + 1, "abi_version");
  with(call.op, treefold_find_op("no such op"), "op -1");
  with(call.op, treefold_num_ops(), "op ");
  with(call.num_inputs, 2, "num_inputs 2");
  with(call.num_outputs, 1, "num_outputs 1");
  with(call.num_outputs, 3, "num_outputs 3");
  with(input.ndim, -1, "rank -1");
  with(input.ndim, TREEFOLD_MAX_RANK + 1, "rank 65");
}

TEST_F(Calls, RejectImpossibleSizes) {
  strides[0] = INT64_MAX;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "address space");
  shape[1] = INT64_MAX;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "2^63 elements");
  shape[1] = -3;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "negative size");
}

TEST_F(Calls, KeepAnErrorForEachThread) {
  axes[0] = 5;
  ExpectError(TREEFOLD_AXIS_OUT_OF_RANGE, "axis 5");
  std::thread([] { treefold_run(nullptr, nullptr); }).join();
  EXPECT_THAT(treefold_last_error(), HasSubstr("axis 5"));
}

// Two long rows, which need both threads and scratch.
struct Callbacks : CallFixture {
  Callbacks() {
    input.data = rows.data();
    shape[1] = strides[0] = std::ssize(rows) / 2;
    resources.num_threads = 16;
    resources.parallel_for = [](void*, int64_t count,
                                void (*task)(void*, int64_t), void* argument) {
      for (int64_t i = 0; i < count; ++i) task(argument, i);
    };
  }

  std::vector<float> rows = std::vector<float>(1 << 22);
};

TEST_F(Callbacks, MayHaveNoScratchToGive) {
  resources.get_scratch = [](void*, size_t) -> void* { return nullptr; };
  ExpectError(TREEFOLD_OUT_OF_MEMORY, "bytes of scratch");
}

TEST_F(Callbacks, MayThrow) {
  resources.get_scratch = [](void*, size_t) -> void* {
    throw std::bad_alloc();
  };
  ExpectError(TREEFOLD_OUT_OF_MEMORY, "out of memory");
  resources.get_scratch = [](void*, size_t) -> void* {
    throw std::runtime_error(std::string(10'000, 'x'));
  };
  ExpectError(TREEFOLD_INTERNAL_ERROR, "xxx");
  resources.get_scratch = nullptr;
  resources.parallel_for = [](void*, int64_t, void (*)(void*, int64_t), void*) {
    throw TREEFOLD_OK;  // Not a std::exception.
  };
  ExpectError(TREEFOLD_INTERNAL_ERROR, "a callback threw");
}

}  // namespace
}  // namespace treefold::test
