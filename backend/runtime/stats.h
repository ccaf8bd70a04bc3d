// Counts of the calls that were served, and of those that a host declined.

#ifndef TREEFOLD_BACKEND_RUNTIME_STATS_H_
#define TREEFOLD_BACKEND_RUNTIME_STATS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace treefold {

struct CallCount {
  std::string op;
  std::string reason;  // For declining; empty if the calls were served.
  int64_t calls;
};

// `op` is a position in the catalog. Takes no lock.
void CountServed(int op);

// The counts take bounded memory, although a reason may quote a call's numbers.
// Once an op has a few reasons, new ones are counted with "#" for each number.
void CountDeclined(std::string_view op, std::string_view reason);

// Those above zero.
std::vector<CallCount> CallCounts();

void ResetCallCounts();

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_RUNTIME_STATS_H_
