#include "backend/runtime/stats.h"

#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "absl/base/no_destructor.h"
#include "ops/catalog.h"

namespace treefold {
namespace {

std::mutex declined_mutex;

struct Counts {
  Counts() {
    // A child must not inherit the lock from a thread that it does not have.
    const auto unlock = [] { declined_mutex.unlock(); };
    pthread_atfork([] { declined_mutex.lock(); }, unlock, unlock);
  }

  std::vector<std::atomic<int64_t>> served =
      std::vector<std::atomic<int64_t>>(Catalog().size());
  std::map<std::pair<std::string, std::string>, int64_t> declined;
};

Counts& TheCounts() {
  static absl::NoDestructor<Counts> counts;
  return *counts;
}

}  // namespace

void CountServed(int op) {
  TheCounts().served[op].fetch_add(1, std::memory_order_relaxed);
}

void CountDeclined(std::string_view op, std::string_view reason) {
  Counts& counts = TheCounts();
  const std::scoped_lock lock(declined_mutex);
  ++counts.declined[{std::string(op), std::string(reason)}];
}

std::vector<CallCount> CallCounts() {
  const Counts& counts = TheCounts();
  std::vector<CallCount> list;
  for (size_t op = 0; op < counts.served.size(); ++op) {
    if (const int64_t calls = counts.served[op]; calls > 0) {
      list.push_back({std::string(Catalog()[op].name), "", calls});
    }
  }
  const std::scoped_lock lock(declined_mutex);
  for (const auto& [key, calls] : counts.declined) {
    list.push_back({key.first, key.second, calls});
  }
  return list;
}

void ResetCallCounts() {
  Counts& counts = TheCounts();
  for (std::atomic<int64_t>& calls : counts.served) calls = 0;
  const std::scoped_lock lock(declined_mutex);
  counts.declined.clear();
}

}  // namespace treefold
