#include "backend/runtime/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <latch>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace treefold {
namespace {

template <class Task>
void ParallelFor(int64_t count, Task task) {
  const Workers workers = DefaultWorkers();
  workers.parallel_for(
      workers.pool, count,
      [](void* argument, int64_t i) { (*static_cast<Task*>(argument))(i); },
      &task);
}

bool RunsEachOnce(int count) {
  std::vector<std::atomic<int>> runs(count);
  ParallelFor(count, [&](int64_t i) { ++runs[i]; });
  return std::ranges::all_of(runs, [](int each) { return each == 1; });
}

// Never returns unless that many tasks run at once.
void Meet(int threads) {
  std::latch everyone(threads);
  ParallelFor(threads, [&](int64_t) { everyone.arrive_and_wait(); });
}

TEST(ThreadPool, RunsEachTaskOnceAtAnyCount) {
  for (const int threads : {1, 2, 5, 200, 3}) {
    ASSERT_TRUE(SetNumThreads(threads).ok());
    for (const int tasks : {0, 1, 2, 7, 1000}) EXPECT_TRUE(RunsEachOnce(tasks));
  }
}

TEST(ThreadPool, ServesSeveralCallersAtOnce) {
  ASSERT_TRUE(SetNumThreads(3).ok());
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([] {
      for (int i = 0; i < 200; ++i) EXPECT_TRUE(RunsEachOnce(5));
    });
  }
}

TEST(ThreadPool, StartsAfreshInAChildOfFork) {
  ASSERT_TRUE(SetNumThreads(3).ok());
  Meet(3);
  EXPECT_EXIT((Meet(3), std::_Exit(0)), testing::ExitedWithCode(0), "");
}

TEST(ThreadPool, WorksAloneIfNoThreadCanStart) {
  ASSERT_TRUE(SetNumThreads(4).ok());
  const auto run_without_threads = [] {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(
        &attributes, size_t{1} << 60);  // No stack this large can be mapped.
    pthread_setattr_default_np(&attributes);
    const std::thread::id caller = std::this_thread::get_id();
    std::atomic<int> by_caller = 0;
    ParallelFor(10, [&](int64_t) {
      by_caller += std::this_thread::get_id() == caller ? 1 : 0;
    });
    std::_Exit(by_caller);
  };
  EXPECT_EXIT(run_without_threads(), testing::ExitedWithCode(10), "");
}

}  // namespace
}  // namespace treefold
