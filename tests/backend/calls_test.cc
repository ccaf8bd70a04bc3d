// Each bad call gets a status and a message that name the cause, and writes
// nothing.

#include <array>
#include <cmath>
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

TEST_F(Calls, OfAnOlderVersionAreToldToCompileAgain) {
  call.abi_version = TREEFOLD_ABI_VERSION - 1;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "compile the program again");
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
           {{kDLInt, 4, 1}, "int4"},
           {{kDLFloat, 128, 1}, "float128"},
           {{kDLComplex, 64, 1}, "complex64"},
           {{kDLFloat, 32, 4}, "4 lanes"},
           {{200, 8, 1}, "code 200"}}) {
    input.dtype = dtype;
    ExpectError(TREEFOLD_UNSUPPORTED, name);
  }
}

TEST_F(Calls, RejectADTypeThatTheDataCannotHave) {
  call.dtype = {kDLFloat, 8, 1};
  ExpectError(TREEFOLD_UNSUPPORTED, "dtype float8 is not supported");
  call.op = treefold_find_op("sum");
  call.dtype = kComplex64.dlpack();
  ExpectError(TREEFOLD_UNSUPPORTED,
              "must be complex, as dtype is, not float32");
  std::swap(call.dtype, input.dtype);
  ExpectError(TREEFOLD_UNSUPPORTED, "must be real, as dtype is, not complex64");
}

TEST_F(Calls, RejectBadParameters) {
  double parameter = 3;
  call.parameter = &parameter;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "max_with_index takes no parameter");
  call.op = treefold_find_op("vector_norm");
  ExpectError(TREEFOLD_UNSUPPORTED, "ord 3; it takes 0, 1, 2, inf, -inf");
  call.op = treefold_find_op("var");
  parameter = std::nan("");
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "correction of var is NaN");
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
  ExpectError(TREEFOLD_OVERLAP, "output 0 shares memory with an input");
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
  strides[0] = strides[1] = 0;
  shape[1] = int64_t{1} << 60;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "over 2^60");
  shape[1] = INT64_MAX;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "2^63 elements");
  shape[1] = -3;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "negative size");
}

TEST_F(Calls, RejectImpossibleStridesWhenCountingScratch) {
  strides[0] = INT64_MIN;
  size_t bytes = 0;
  EXPECT_EQ(treefold_scratch_bytes(&call, nullptr, &bytes),
            TREEFOLD_INVALID_ARGUMENT);
  EXPECT_THAT(treefold_last_error(), HasSubstr("address space"));
}

TEST_F(Calls, RejectAnOffsetThatWraps) {
  input.byte_offset = UINT64_MAX - 3;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "byte_offset");
}

TEST_F(Calls, KeepAnErrorForEachThread) {
  axes[0] = 5;
  ExpectError(TREEFOLD_AXIS_OUT_OF_RANGE, "axis 5");
  std::thread([] { treefold_run(nullptr, nullptr); }).join();
  EXPECT_THAT(treefold_last_error(), HasSubstr("axis 5"));
}

// cross_entropy of the same rows.
struct OtherInputs : CallFixture {
  OtherInputs() {
    call.op = treefold_find_op("cross_entropy");
    call.inputs = inputs.data();
    call.num_inputs = 2;
    call.num_outputs = 1;
  }

  std::array<int64_t, 2> labels = {2, -100};
  std::array<DLTensor, 2> inputs = {
      input, ViewOf(kInt64, output_shape, output_strides, labels.data())};
};

TEST_F(OtherInputs, AreRead) {
  ASSERT_EQ(RunCall(), TREEFOLD_OK);
  EXPECT_THAT(values, ElementsAre(testing::FloatEq(1.407606F), 0));
}

TEST_F(OtherInputs, MayBeAbsentOnlyIfOptional) {
  inputs[1].ndim = TREEFOLD_ABSENT;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "labels of cross_entropy is missing");
  call.num_inputs = 1;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "labels of cross_entropy is missing");
  call.num_inputs = 0;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "num_inputs 0");
}

TEST_F(OtherInputs, HaveTheTypesOfTheirRoles) {
  for (const Format& format : {kBool, kFloat64}) {
    inputs[1].dtype = format.dlpack();
    ExpectError(TREEFOLD_UNSUPPORTED,
                "labels of cross_entropy must be integers");
  }
  inputs[1].shape = &shape[1];
  call.op = treefold_find_op("vecdot");
  ExpectError(TREEFOLD_UNSUPPORTED, "y of vecdot must be float32, not float64");
  call.op = treefold_find_op("rms_norm");
  inputs[1].dtype = kInt64.dlpack();
  ExpectError(TREEFOLD_UNSUPPORTED,
              "weight of rms_norm must be floats, not int64");
}

TEST_F(OtherInputs, AreCheckedAsTheFirstIs) {
  inputs[1].data = values.data();
  ExpectError(TREEFOLD_OVERLAP, "output 0 shares memory with an input");
  inputs[1].data = nullptr;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "no data");
  inputs[1].device = {kDLCUDA, 0};
  ExpectError(TREEFOLD_INVALID_ARGUMENT,
              "labels of cross_entropy must be on cpu:0");
  inputs[1].device = input.device;
  inputs[1].shape = &shape[1];
  ExpectError(TREEFOLD_INVALID_ARGUMENT,
              "[3], which does not broadcast to [2]");
  inputs[1].shape = nullptr;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "input 1: a tensor's shape is null");
}

TEST_F(OtherInputs, NameALabelOutOfRange) {
  labels[1] = 3;
  ExpectError(TREEFOLD_LABEL_OUT_OF_RANGE, "label 3");
  labels[1] = -1;
  ExpectError(TREEFOLD_LABEL_OUT_OF_RANGE, "label -1");
}

TEST_F(Calls, NeedTheOutputOfElementsAndNoMoreThanTheOpHas) {
  call.op = treefold_find_op("rms_norm");
  for (const int count : {0, 3}) {
    call.num_outputs = count;
    ExpectError(TREEFOLD_INVALID_ARGUMENT, "num_outputs");
  }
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
