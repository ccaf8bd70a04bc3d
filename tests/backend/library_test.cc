// The functions of the C ABI that describe and configure the library.

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "backend/api/treefold.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/backend/call_fixture.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

bool IsReduction(int id) {
  treefold_signature signature;
  EXPECT_EQ(treefold_describe_signature(id, &signature), TREEFOLD_OK);
  return std::string_view(signature.kind) == "reduce";
}

TEST(Library, DescribesEveryOp) {
  std::vector<std::string_view> names;
  for (int op = 0; op < treefold_num_ops(); ++op) {
    treefold_op_info info;
    ASSERT_EQ(treefold_describe_op(op, &info), TREEFOLD_OK);
    EXPECT_EQ(treefold_find_op(info.name), op);
    EXPECT_STRNE(info.summary, "");
    if (!IsReduction(op)) continue;
    EXPECT_EQ(info.num_inputs, 1 + std::ssize(SignatureOf(info.name).others));
    names.emplace_back(info.name);
  }
  EXPECT_THAT(names, testing::UnorderedElementsAreArray(OracleOps()));
}

TEST(Library, HasACpuKernelForEveryReductionAndType) {
  using Keys = std::multiset<std::pair<std::string, std::string>>;
  Keys listed;
  const auto add = [](void* keys, const char* op, const char* dtype,
                      const char* device) {
    if (std::string_view(device) != "cpu") return;
    if (!IsReduction(treefold_find_op(op))) return;
    static_cast<Keys*>(keys)->emplace(op, dtype);
  };
  ASSERT_EQ(treefold_list_kernels(add, &listed), TREEFOLD_OK);
  Keys expected;
  for (const std::string_view op : OracleOps()) {
    for (const Format& format : kFormats) {
      if (TakesFormat(op, format)) expected.emplace(op, format.name);
    }
  }
  EXPECT_EQ(listed, expected);
}

treefold_signature SignatureNamed(const char* op) {
  treefold_signature signature = {};
  EXPECT_EQ(treefold_describe_signature(treefold_find_op(op), &signature),
            TREEFOLD_OK);
  return signature;
}

TEST(Library, NamesAnOpsInputsOutputsAndAttributes) {
  const treefold_signature norm = SignatureNamed("norm_backward");
  EXPECT_STREQ(norm.inputs[2].name, "weight");
  EXPECT_TRUE(norm.inputs[2].is_optional && !norm.inputs[2].is_for_each_row);
  EXPECT_TRUE(!norm.inputs[3].is_optional && norm.inputs[3].is_for_each_row);
  EXPECT_STREQ(norm.outputs[2].name, "sum");
  EXPECT_TRUE(norm.outputs[2].is_optional && !norm.outputs[0].is_optional);
  EXPECT_EQ(norm.attributes[0].type, TREEFOLD_BOOLEAN);
  EXPECT_FALSE(norm.runs_in_place);
  EXPECT_EQ(SignatureNamed("cross_entropy").attributes[0].value.integer, -100);

  const treefold_signature add = SignatureNamed("add");
  EXPECT_STREQ(add.kind, "map");
  ASSERT_EQ(add.num_attributes, 1);
  EXPECT_STREQ(add.attributes[0].name, "alpha");
  EXPECT_EQ(add.attributes[0].value.real, 1);
  EXPECT_TRUE(add.runs_in_place);
}

TEST(Library, SaysWhatItSupports) {
  const int32_t sqrt = treefold_find_op("sqrt");
  const DLDevice cpu = {kDLCPU, 0};
  EXPECT_TRUE(treefold_supports(sqrt, kBFloat16.dlpack(), cpu));
  EXPECT_FALSE(treefold_supports(sqrt, kInt32.dlpack(), cpu));
  EXPECT_FALSE(treefold_supports(sqrt, {200, 8, 1}, cpu));
  EXPECT_FALSE(treefold_supports(sqrt, kFloat32.dlpack(), {kDLCUDA, 1000}));
  EXPECT_FALSE(treefold_supports(sqrt, kFloat32.dlpack(), {kDLVulkan, 0}));
  EXPECT_FALSE(treefold_supports(-1, kFloat32.dlpack(), cpu));
}

TEST(Library, RejectsNullsAndUnknownOps) {
  treefold_op_info info;
  EXPECT_EQ(treefold_find_op(nullptr), -1);
  for (const treefold_status status :
       {treefold_describe_op(-1, &info),
        treefold_describe_op(treefold_num_ops(), &info),
        treefold_describe_op(0, nullptr),
        treefold_list_kernels(nullptr, nullptr),
        treefold_list_stats(nullptr, nullptr), treefold_get_cpu_target(nullptr),
        treefold_set_cpu_target(nullptr),
        treefold_count_declined(nullptr, "why"),
        treefold_count_declined("sum", nullptr),
        treefold_count_declined("sum", "")}) {
    EXPECT_EQ(status, TREEFOLD_INVALID_ARGUMENT);
  }
}

TEST(Library, SaysWhichDevicesItCanServe) {
  EXPECT_EQ(treefold_check_device({kDLCPU, 0}), TREEFOLD_OK);
  EXPECT_EQ(treefold_check_device({kDLMetal, 0}), TREEFOLD_UNSUPPORTED);
  EXPECT_EQ(treefold_check_device({kDLCUDA, -1}), TREEFOLD_DEVICE_ERROR);
  EXPECT_THAT(treefold_last_error(), HasSubstr("CUDA"));
}

TEST(Library, KeepsItsThreadCountAfterABadOne) {
  ASSERT_EQ(treefold_set_num_threads(3), TREEFOLD_OK);
  EXPECT_EQ(treefold_set_num_threads(0), TREEFOLD_INVALID_ARGUMENT);
  EXPECT_THAT(treefold_last_error(), HasSubstr("0 threads"));
  EXPECT_EQ(treefold_get_num_threads(), 3);
}

TEST(Library, SwitchesOnlyToTargetsThatItLists) {
  EXPECT_EQ(treefold_cpu_target(-1), nullptr);
  const char* in_use = nullptr;
  for (int i = 0; treefold_cpu_target(i) != nullptr; ++i) {
    ASSERT_EQ(treefold_set_cpu_target(treefold_cpu_target(i)), TREEFOLD_OK);
    EXPECT_EQ(treefold_set_cpu_target("abacus"), TREEFOLD_INVALID_ARGUMENT);
    ASSERT_EQ(treefold_get_cpu_target(&in_use), TREEFOLD_OK);
    EXPECT_STREQ(in_use, treefold_cpu_target(i));
  }
  EXPECT_STREQ(in_use, "portable");
}

struct Stats : CallFixture {
  void SetUp() override { ASSERT_EQ(treefold_reset_stats(), TREEFOLD_OK); }

  static std::map<std::string, int64_t> Counts() {
    std::map<std::string, int64_t> counts;
    const auto add = [](void* context, const char* op, const char* reason,
                        int64_t calls) {
      static_cast<decltype(counts)*>(context)->emplace(
          std::string(op) + ": " + (reason == nullptr ? "served" : reason),
          calls);
    };
    EXPECT_EQ(treefold_list_stats(add, &counts), TREEFOLD_OK);
    return counts;
  }
};

TEST_F(Stats, CountOnlyCallsThatRan) {
  size_t bytes = 0;
  ASSERT_EQ(treefold_scratch_bytes(&call, nullptr, &bytes), TREEFOLD_OK);
  ASSERT_EQ(RunCall(), TREEFOLD_OK);
  output_shape[0] = 5;
  ASSERT_NE(RunCall(), TREEFOLD_OK);
  EXPECT_THAT(Counts(), ElementsAre(Pair("max_with_index: served", 1)));
  ASSERT_EQ(treefold_reset_stats(), TREEFOLD_OK);
  EXPECT_THAT(Counts(), IsEmpty());
}

TEST_F(Stats, KeepFewReasonsAndEveryCall) {
  for (int i = 1; i <= 1000; ++i) {
    const std::string order = "ord " + std::to_string(-i) + ".5e+3 of int8";
    treefold_count_declined("sum", order.c_str());
    treefold_count_declined("mean", std::string(i, 'x').c_str());
  }
  treefold_count_declined("sum", "float16");
  std::map<std::string, int64_t> counts = Counts();
  EXPECT_EQ(counts.size(), 18 + 65);
  EXPECT_EQ(counts["sum: ord -1.5e+3 of int8"], 1);
  EXPECT_EQ(counts["sum: ord # of int8"], 1000 - 16);
  EXPECT_EQ(counts["sum: float16"], 1);
  EXPECT_EQ(counts["mean: other reasons"], 1000 - 64);
}

TEST_F(Stats, LoseNothingBetweenThreads) {
  shape[0] = output_shape[0] = 0;  // So that no output is shared.
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([this] {
      for (int i = 0; i < 5000; ++i) {
        RunCall();
        treefold_count_declined("sum", i % 5 == 0 ? "dtype" : "layout");
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(Counts(), ElementsAre(Pair("max_with_index: served", 20'000),
                                    Pair("sum: dtype", 4000),
                                    Pair("sum: layout", 16'000)));
}

}  // namespace
}  // namespace treefold::test
