#include "backend/runtime/stats.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>

#include "absl/base/no_destructor.h"
#include "absl/strings/ascii.h"
#include "ops/catalog.h"

namespace treefold {
namespace {

// Enough examples to show what an op's numbers are like.
constexpr size_t kMaxQuotedReasons = 16;
// Only reasons that differ in more than their numbers can reach this.
constexpr size_t kMaxReasons = 64;

using CallsByReason = std::map<std::string, int64_t, std::less<>>;

std::mutex declined_mutex;

struct Counts {
  Counts() {
    // A child must not inherit the lock from a thread that it does not have.
    const auto unlock = [] { declined_mutex.unlock(); };
    pthread_atfork([] { declined_mutex.lock(); }, unlock, unlock);
  }

  std::vector<std::atomic<int64_t>> served =
      std::vector<std::atomic<int64_t>>(Catalog().size());
  std::map<std::string, CallsByReason> declined;  // By op.
};

Counts& TheCounts() {
  static absl::NoDestructor<Counts> counts;
  return *counts;
}

// "ord -2.5e-3 of float16" becomes "ord # of float16".
std::string WithoutNumbers(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t first_digit = text.starts_with('-') ? 1 : 0;
    const bool is_in_word =
        !result.empty() && absl::ascii_isalnum(result.back());
    if (is_in_word || text.find_first_of("0123456789") != first_digit) {
      result += text.front();
      text.remove_prefix(1);
    } else {
      result += '#';
      text.remove_prefix(
          std::min(text.find_first_not_of("0123456789.e+-"), text.size()));
    }
  }
  return result;
}

std::string KeyFor(std::string_view reason, const CallsByReason& known) {
  if (known.size() < kMaxQuotedReasons || known.contains(reason)) {
    return std::string(reason);
  }
  std::string kind = WithoutNumbers(reason);
  if (known.size() < kMaxReasons || known.contains(kind)) return kind;
  return "other reasons";
}

}  // namespace

void CountServed(int op) {
  TheCounts().served[op].fetch_add(1, std::memory_order_relaxed);
}

void CountDeclined(std::string_view op, std::string_view reason) {
  Counts& counts = TheCounts();
  const std::scoped_lock lock(declined_mutex);
  CallsByReason& calls = counts.declined[std::string(op)];
  ++calls[KeyFor(reason, calls)];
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
  for (const auto& [op, reasons] : counts.declined) {
    for (const auto& [reason, calls] : reasons) {
      list.push_back({op, reason, calls});
    }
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
