#include "kernels/cpu/huge_pages.h"

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace treefold::cpu {

void AskForHugePages(const Plan& plan) {
  constexpr size_t kHugePageBytes = 2 << 20;
  const Output& output = plan.outputs[0];
  const int64_t elements = plan.num_rows * plan.row_length;
  size_t bytes = elements * Info(output.dtype).bytes;
  if (bytes < 2 * kHugePageBytes) return;

  // No two elements share memory, so this far along only if there is no gap.
  int64_t last = 0;
  for (const Axis& axis :
       std::span(plan.axes, plan.reduced_rank + plan.kept_rank)) {
    if (axis.strides[kFirstOutput] < 0) return;
    last += (axis.size - 1) * axis.strides[kFirstOutput];
  }
  if (last != elements - 1) return;

  void* first = output.data;
  std::align(kHugePageBytes, kHugePageBytes, first, bytes);
  madvise(first, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

}  // namespace treefold::cpu
