// Wherever memory runs out, the caller gets an error or a result, and the
// library still works afterwards.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <vector>

#include "backend/api/treefold.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/backend/call_fixture.h"
#include "tests/backend/failing_allocation.h"

namespace treefold::test {
namespace {

// Lets `attempt` have one more allocation each time, until it has enough.
// Returns the status that it then gives.
treefold_status StarveUntilDone(
    const std::function<treefold_status()>& attempt,
    const std::function<void()>& after_failure = [] {}) {
  for (int successes = 0;; ++successes) {
    FailingAllocation allocation(successes);
    const treefold_status status = attempt();
    const bool starved = allocation.End();
    if (!starved || status != TREEFOLD_OUT_OF_MEMORY) {
      EXPECT_GT(successes, 0) << "nothing was allocated, so nothing tested";
      return status;
    }
    EXPECT_STREQ(treefold_last_error(), "out of memory");
    after_failure();
  }
}

// Each test has a process of its own, in which the library has not yet run.
class OutOfMemory : public CallFixture {
 protected:
  static void InNewProcess(const std::function<void()>& body) {
    EXPECT_EXIT((body(), std::_Exit(HasFailure())), testing::ExitedWithCode(0),
                "");
  }

  treefold_status StarveCall() const {
    return StarveUntilDone([&] { return RunCall(); },
                           [&] { EXPECT_THAT(values, testing::Each(-1)); });
  }

  // Enough for threads and scratch. Each row's maximum is its last element.
  void UseLongRows() {
    rows_.resize(1 << 22);
    shape[1] = strides[0] = std::ssize(rows_) / 2;
    rows_[shape[1] - 1] = 3;
    rows_.back() = 6;
    input.data = rows_.data();
    ASSERT_EQ(treefold_set_num_threads(4), TREEFOLD_OK);
  }

 private:
  std::vector<float> rows_;
};

TEST_F(OutOfMemory, InTheFirstCall) {
  InNewProcess([&] {
    EXPECT_EQ(StarveCall(), TREEFOLD_OK);
    EXPECT_THAT(values, testing::ElementsAre(3, 6));
  });
}

TEST_F(OutOfMemory, ForScratchAndThreads) {
  InNewProcess([&] {
    ASSERT_EQ(RunCall(), TREEFOLD_OK);
    values = {-1, -1};
    UseLongRows();
    EXPECT_EQ(StarveCall(), TREEFOLD_OK);
    EXPECT_THAT(values, testing::ElementsAre(3, 6));
  });
}

TEST_F(OutOfMemory, WhileAnErrorIsDescribed) {
  InNewProcess([&] {
    UseLongRows();
    resources.get_scratch = [](void*, size_t) -> void* { return nullptr; };
    EXPECT_EQ(StarveCall(), TREEFOLD_OUT_OF_MEMORY);
    EXPECT_THAT(treefold_last_error(), testing::HasSubstr("bytes of scratch"));
    output_shape[0] = 7;
    EXPECT_EQ(StarveCall(), TREEFOLD_INVALID_ARGUMENT);
    axes[0] = 5;
    EXPECT_EQ(StarveCall(), TREEFOLD_AXIS_OUT_OF_RANGE);
    input.dtype.bits = 24;
    EXPECT_EQ(StarveCall(), TREEFOLD_UNSUPPORTED);
  });
}

TEST_F(OutOfMemory, InTheSettings) {
  InNewProcess([] {
    FailingAllocation allocation(0);
    const char* const target = treefold_cpu_target(0);
    EXPECT_TRUE(allocation.End());
    EXPECT_EQ(target, nullptr);
    EXPECT_EQ(StarveUntilDone([] { return treefold_set_cpu_target("none"); }),
              TREEFOLD_INVALID_ARGUMENT);
    EXPECT_EQ(StarveUntilDone([] { return treefold_set_num_threads(0); }),
              TREEFOLD_INVALID_ARGUMENT);
    EXPECT_NE(treefold_cpu_target(0), nullptr);
  });
}

TEST_F(OutOfMemory, InTheCounts) {
  InNewProcess([] {
    EXPECT_EQ(StarveUntilDone([] {
                return treefold_count_declined("sum",
                                               "a reason of some length");
              }),
              TREEFOLD_OK);
    int64_t total = 0;
    const auto add = [](void* sum, const char*, const char*, int64_t calls) {
      *static_cast<int64_t*>(sum) += calls;
    };
    EXPECT_EQ(StarveUntilDone([&] { return treefold_list_stats(add, &total); }),
              TREEFOLD_OK);
    EXPECT_EQ(total, 1);
  });
}

}  // namespace
}  // namespace treefold::test
