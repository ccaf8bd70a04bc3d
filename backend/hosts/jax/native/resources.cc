#include "backend/hosts/jax/native/resources.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <thread>

namespace treefold::jax_plugin {
namespace {

namespace ffi = xla::ffi;

using Task = void (*)(void* argument, int64_t index);

// How long the caller polls before it sleeps. Another thread's last task
// usually ends sooner than a sleeping thread would wake.
constexpr std::chrono::microseconds kPollTime(200);

// Tasks that any thread may claim. A helper that starts after the last one has
// been claimed touches nothing of the call.
class Job {
 public:
  Job(int64_t num_tasks, Task task, void* argument)
      : num_tasks_(num_tasks),
        task_(task),
        argument_(argument),
        unfinished_(num_tasks) {}

  void RunUnclaimed() {
    for (int64_t i = next_++; i < num_tasks_; i = next_++) {
      task_(argument_, i);
      if (--unfinished_ == 0) unfinished_.notify_one();
    }
  }

  void Await() const {
    const auto deadline = std::chrono::steady_clock::now() + kPollTime;
    while (const int64_t left = unfinished_) {
      if (std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
      } else {
        unfinished_.wait(left);
      }
    }
  }

 private:
  const int64_t num_tasks_;
  const Task task_;
  void* const argument_;
  std::atomic<int64_t> next_ = 0;
  std::atomic<int64_t> unfinished_;
};

// The pool only schedules, and its threads may all be in calls like this one.
// So the caller claims tasks too, and waits only for those that have begun.
void ParallelFor(void* context, int64_t num_tasks, Task task, void* argument) {
  ffi::ThreadPool& pool = *static_cast<ffi::ThreadPool*>(context);
  const auto job = std::make_shared<Job>(num_tasks, task, argument);
  const int64_t helpers = std::min(num_tasks, pool.num_threads()) - 1;
  try {
    for (int64_t i = 0; i < helpers; ++i) {
      pool.Schedule([job] { job->RunUnclaimed(); });
    }
  } catch (const std::bad_alloc&) {
    // The caller, and any helpers already scheduled, still run every task.
  }
  job->RunUnclaimed();
  job->Await();
}

// XLA frees it when the handler returns, for later work on the same stream.
void* GetScratch(void* context, size_t bytes) {
  auto& allocator = *static_cast<ffi::ScratchAllocator*>(context);
  return allocator.Allocate(bytes).value_or(nullptr);
}

}  // namespace

treefold_resources CpuResources(ffi::ThreadPool& pool) {
  return {.context = &pool,
          .parallel_for = ParallelFor,
          .num_threads = static_cast<int32_t>(pool.num_threads())};
}

treefold_resources CudaResources(void* stream,
                                 ffi::ScratchAllocator& allocator) {
  return {.context = &allocator, .get_scratch = GetScratch, .stream = stream};
}

}  // namespace treefold::jax_plugin
