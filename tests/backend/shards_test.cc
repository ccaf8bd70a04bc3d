// The steps of a sharded call: their sizes, their rounds and their errors.

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/api/treefold.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/backend/call_fixture.h"

namespace treefold::test {
namespace {

using testing::ElementsAre;

// The fixture's matrix, as the only shard.
struct Step : CallFixture {
  Step() { call.shard = &shard; }

  void UseOp(const char* name) {
    call.op = treefold_find_op(name);
    call.num_outputs = 1;
  }

  treefold_shard_sizes Sizes() const {
    treefold_shard_sizes sizes = {};
    EXPECT_EQ(treefold_infer_shard(&call, &sizes), TREEFOLD_OK)
        << treefold_last_error();
    return sizes;
  }

  void Do(treefold_shard_step step) {
    shard.step = step;
    ASSERT_EQ(RunCall(), TREEFOLD_OK) << treefold_last_error();
  }

  std::vector<int> PassesRun() {
    std::vector<int> passes;
    for (shard.pass = 0; passes.empty() || next_pass < Sizes().num_passes;) {
      if (!passes.empty()) shard.pass = next_pass;
      passes.push_back(shard.pass);
      Do(TREEFOLD_FOLD);
      Do(TREEFOLD_MERGE);
    }
    return passes;
  }

  std::array<int64_t, 2> lengths = {3};
  std::array<int64_t, 32> partials = {};
  std::array<int64_t, 32> totals = {};
  int32_t next_pass = 0;
  treefold_shard shard = {.row_length = 3,
                          .lengths = lengths.data(),
                          .num_shards = 1,
                          .partials = partials.data(),
                          .partial_bytes = sizeof(partials),
                          .totals = totals.data(),
                          .totals_bytes = sizeof(totals),
                          .next_pass = &next_pass};
};

TEST_F(Step, PartialsGrowWithTheLogarithmOfTheLength) {
  shard.num_shards = 0;
  shard.offset = 1;
  for (int log2 = 2; log2 <= 57; ++log2) {
    shard.row_length = int64_t{1} << log2;
    shape[1] = shard.row_length - 2;  // The worst cut.
    UseOp("sum");
    EXPECT_EQ(Sizes().partial_bytes, 2 * (log2 - 1) * sizeof(values));
    UseOp("max");
    EXPECT_EQ(Sizes().partial_bytes, sizeof(values));
  }
}

TEST_F(Step, PartialsAreTheStatesOfSubtreesForEachRow) {
  UseOp("sum");
  shard.num_shards = 0;
  shard.offset = 5;
  shard.row_length = 8;
  Do(TREEFOLD_FOLD);
  using Floats = std::array<float, 2>;
  EXPECT_THAT(std::bit_cast<Floats>(partials[0]), ElementsAre(1, 6));
  EXPECT_THAT(std::bit_cast<Floats>(partials[1]), ElementsAre(3 + 2, 5 + 4));
}

TEST_F(Step, IndicesCountFromTheStartOfAHugeRow) {
  constexpr int64_t kOffset = (int64_t{1} << 40) - 1;
  lengths = {kOffset, 3};
  shard.num_shards = 2;
  shard.offset = kOffset;
  shard.row_length = kOffset + 3;
  shard.partial_bytes = Sizes().partial_bytes;
  shard.partials = &partials[shard.partial_bytes / sizeof(int64_t)];
  Do(TREEFOLD_FOLD);
  shard.partials = partials.data();  // The first shard is as if all zeros.
  Do(TREEFOLD_MERGE);
  Do(TREEFOLD_FINISH);
  EXPECT_THAT(values, ElementsAre(3, 6));
  EXPECT_THAT(indices, ElementsAre(kOffset + 1, kOffset));
}

TEST_F(Step, LogitsTakeAThirdRoundOnlyIfSomeRowStartsMasked) {
  UseOp("logsumexp");
  matrix[1] = -1e9F;
  EXPECT_THAT(PassesRun(), ElementsAre(0, 1));
  matrix[3] = -1e9F;
  EXPECT_THAT(PassesRun(), ElementsAre(0, 1, 2));
}

TEST_F(Step, OpsOfLogitsFinishFromEachOthersTotals) {
  matrix = {21, 1, 0, -1e9F, 5, 4};  // A confident row, and a masked one.
  std::array<float, 6> elements = {};
  const DLTensor for_elements =
      ViewOf(kFloat32, shape, strides, elements.data());
  const auto use = [&](const char* op) {
    UseOp(op);
    call.outputs =
        std::string_view(op) == "logsumexp" ? outputs.data() : &for_elements;
    elements = {};
    values = {};
  };
  for (const char* folded : {"softmax", "log_softmax", "logsumexp"}) {
    use(folded);
    PassesRun();
    for (const char* finished : {"softmax", "log_softmax", "logsumexp"}) {
      use(finished);
      call.shard = nullptr;
      ASSERT_EQ(RunCall(), TREEFOLD_OK);
      const std::pair whole(elements, values);
      use(finished);
      call.shard = &shard;
      Do(TREEFOLD_FINISH);
      EXPECT_EQ(std::pair(elements, values), whole)
          << folded << " to " << finished;
    }
  }
}

TEST_F(Step, RescuesTakeARoundOnlyIfSomeRowNeedsOne) {
  UseOp("var");
  EXPECT_THAT(PassesRun(), ElementsAre(0, 2));
  matrix[3] = 1e30F;
  EXPECT_THAT(PassesRun(), ElementsAre(0, 2, 3));
  UseOp("mean");
  EXPECT_THAT(PassesRun(), ElementsAre(0));
  matrix[0] = matrix[1] = std::numeric_limits<float>::max();
  EXPECT_THAT(PassesRun(), ElementsAre(0, 1));
}

TEST_F(Step, IsRefusedForAMap) {
  UseOp("sqrt");
  call.num_axes = 0;
  ExpectError(TREEFOLD_INVALID_ARGUMENT, "sqrt has no steps");
}

TEST_F(Step, RefusesBuffersThatOverlap) {
  shard.partials = totals.data();
  ExpectError(TREEFOLD_OVERLAP, "the partials share memory with the totals");
  shard.partials = partials.data();
  input.data = partials.data() + 3;
  ExpectError(TREEFOLD_OVERLAP, "the partials share memory with an input");
  shard.step = TREEFOLD_FINISH;
  outputs[1].data = totals.data();
  ExpectError(TREEFOLD_OVERLAP, "the totals share memory with an output");
  EXPECT_THAT(partials, testing::Each(0));
  EXPECT_THAT(totals, testing::Each(0));
}

TEST_F(Step, RefusesBadFields) {
  const auto with = [&](auto& field, auto value, const char* text) {
    const auto good = field;
    field = value;
    ExpectError(TREEFOLD_INVALID_ARGUMENT, text);
    field = good;
  };
  with(shard.step, 3, "step 3");
  with(shard.pass, 1, "pass 1 of max_with_index is outside [0, 1)");
  with(shard.pass, -1, "pass -1");
  with(shard.offset, 1, "length 3 at offset 1 is outside a row of 3");
  with(shard.offset, -1, "offset -1");
  with(shard.row_length, -1, "row_length -1");
  with(shard.row_length, 0, "no elements");
  with(shard.row_length, 4, "add up to 3, not row_length 4");
  with(shard.lengths, nullptr, "lengths is null");
  with(lengths[0], -3, "a shard has length -3");
  with(shard.partials, nullptr, "a partial is null");
  with(shard.partial_bytes, 8, "at least 32 bytes, not 8");
  with(shard.partial_bytes, 33, "multiples of 8");
  with(shard.totals, nullptr, "totals is null");
  with(shard.totals_bytes, 0, "at least 32 bytes, not 0");
  with(call.num_axes, TREEFOLD_ALL_AXES, "one axis, not 2");
  shard.step = TREEFOLD_MERGE;
  with(shard.num_shards, 0, "add up to 0");
  EXPECT_THAT(partials, testing::Each(0));
  EXPECT_THAT(totals, testing::Each(0));
}

}  // namespace
}  // namespace treefold::test
