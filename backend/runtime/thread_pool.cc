#include "backend/runtime/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "absl/strings/str_format.h"
#include "hwy/aligned_allocator.h"
#include "hwy/contrib/thread_pool/thread_pool.h"

namespace treefold {
namespace {

constexpr int kMaxThreads = 1024;

struct Pool {
  std::mutex in_use;
  int requested = 0;
  hwy::AlignedUniquePtr<hwy::ThreadPool> threads;
};

// Never destroyed: a child of fork() has no threads to join, and at exit
// another thread may still be computing.
Pool& ThePool() {
  static Pool* pool = [] {
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&ThePool()); });
    return new Pool;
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
  Pool& pool = ThePool();
  const std::unique_lock lock(pool.in_use, std::try_to_lock);
  if (!lock) {
    for (int64_t i = 0; i < num_tasks; ++i) task(argument, i);
    return;
  }
  if (const int count = NumThreads(); pool.requested != count) {
    pool.threads = hwy::MakeUniqueAligned<hwy::ThreadPool>(count - 1);
    pool.requested = count;
  }
  pool.threads->Run(0, num_tasks, [&](uint64_t i, size_t /*worker*/) {
    task(argument, static_cast<int64_t>(i));
  });
}

}  // namespace

Workers DefaultWorkers() { return {ParallelFor, nullptr, NumThreads()}; }

int NumThreads() { return ThreadCount().load(std::memory_order_relaxed); }

absl::Status SetNumThreads(int count) {
  if (count < 1 || count > kMaxThreads) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%d threads is outside [1, %d]", count, kMaxThreads));
  }
  ThreadCount() = count;
  return absl::OkStatus();
}

}  // namespace treefold
