#ifndef TREEFOLD_KERNELS_CPU_SHARE_OUT_H_
#define TREEFOLD_KERNELS_CPU_SHARE_OUT_H_

#include <algorithm>
#include <cstdint>

#include "kernels/float_mode.h"
#include "kernels/resources.h"

namespace treefold::cpu {

// Cuts [0, count) into even shares, one for each of up to `threads` tasks, and
// calls visit(task, first, end) on each, in IEEE 754's default mode.
template <class Visit>
void ShareOut(const Workers& workers, int threads, int64_t count,
              const Visit& visit) {
  const int64_t tasks = std::min<int64_t>(threads, count);
  if (tasks == 1) {
    const ScopedIeeeMode mode;
    return visit(0, 0, count);
  }
  auto run = [&](int64_t task) {
    const auto first = [&](int64_t of) {
      return count / tasks * of + std::min(of, count % tasks);
    };
    const ScopedIeeeMode mode;
    visit(task, first(task), first(task + 1));
  };
  workers.parallel_for(
      workers.pool, tasks,
      [](void* argument, int64_t task) {
        (*static_cast<decltype(run)*>(argument))(task);
      },
      &run);
}

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_SHARE_OUT_H_
