#include "backend/runtime/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#include "ops/message.h"

namespace treefold {
namespace {

constexpr int kMaxThreads = 1024;

// Waking a sleeper takes longer than many calls do, so a thread first polls for
// about as long as a program takes between one call and the next.
constexpr std::chrono::microseconds kPollTime(200);

// Wakes the threads that wait for a change to some atomic.
class Signal {
 public:
  void Await(const auto& has_happened) {
    const auto deadline = std::chrono::steady_clock::now() + kPollTime;
    while (!has_happened()) {
      if (std::chrono::steady_clock::now() > deadline) {
        std::unique_lock lock(mutex_);
        return sleepers_.wait(lock, has_happened);
      }
      std::this_thread::yield();
    }
  }

  void Notify(int64_t threads) {
    // A thread that has just missed the change is asleep once this is held.
    {
      const std::lock_guard lock(mutex_);
    }
    for (int64_t i = 0; i < threads; ++i) sleepers_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable sleepers_;
};

// The caller claims tasks like any helper, so it never waits for one that is
// slow to wake or could not be started. hwy::ThreadPool waits for the first,
// and ends the process on the second.
class Pool {
 public:
  void Run(int64_t num_tasks, Workers::Task task, void* argument) {
    const std::unique_lock lock(in_use_, std::try_to_lock);
    if (!lock) {
      for (int64_t i = 0; i < num_tasks; ++i) task(argument, i);
      return;
    }
    const int64_t helpers = std::min<int64_t>(num_tasks, NumThreads()) - 1;
    GrowTo(helpers);
    task_ = task;
    argument_ = argument;
    unfinished_ = num_tasks;
    unclaimed_ = num_tasks;
    posted_.Notify(helpers);
    RunUnclaimed();
    finished_.Await([this] { return unfinished_ == 0; });
  }

 private:
  void GrowTo(int64_t helpers) try {
    for (; helpers_ < helpers; ++helpers_) {
      std::thread(&Pool::Help, this).detach();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The threads that there are will do.
  }

  [[noreturn]] void Help() {
    while (true) {
      posted_.Await([this] { return unclaimed_ > 0; });
      RunUnclaimed();
    }
  }

  void RunUnclaimed() {
    for (int64_t left = unclaimed_; left > 0;) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      task_(argument_, left - 1);
      if (--unfinished_ == 0) finished_.Notify(1);
      left = unclaimed_;
    }
  }

  std::mutex in_use_;
  int64_t helpers_ = 0;

  // These two stay as they are while a task is unfinished.
  Workers::Task task_ = nullptr;
  void* argument_ = nullptr;
  std::atomic<int64_t> unclaimed_ = 0;
  std::atomic<int64_t> unfinished_ = 0;
  Signal posted_;
  Signal finished_;
};

// Never destroyed: a child of fork() has no threads to join, and at exit
// another thread may still be computing.
Pool& ThePool() {
  static Pool* pool = [] {
    auto* made = new Pool;  // First, so that a failure leaves no handler.
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&ThePool()); });
    return made;
  }();
  return *pool;
}

std::atomic<int>& ThreadCount() {
  static std::atomic<int> count = [] {
    cpu_set_t cpus{};
    sched_getaffinity(0, sizeof(cpus), &cpus);
    return std::max(CPU_COUNT(&cpus), 1);
  }();
  return count;
}

void ParallelFor(void* /*pool*/, int64_t num_tasks, Workers::Task task,
                 void* argument) {
  ThePool().Run(num_tasks, task, argument);
}

}  // namespace

Workers DefaultWorkers() { return {ParallelFor, nullptr, NumThreads()}; }

int NumThreads() { return ThreadCount().load(std::memory_order_relaxed); }

absl::Status SetNumThreads(int count) {
  if (count < 1 || count > kMaxThreads) {
    return absl::InvalidArgumentError(
        Message("%d threads is outside [1, %d]", count, kMaxThreads));
  }
  ThreadCount() = count;
  return absl::OkStatus();
}

}  // namespace treefold
