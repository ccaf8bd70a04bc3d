#include "kernels/cpu/huge_pages.h"

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace treefold::cpu {

void AskForHugePages(void* data, DType dtype, std::span<const Axis> axes,
                     int operand) {
  constexpr size_t kHugePageBytes = 2 << 20;
  int64_t elements = 1;
  int64_t last = 0;
  for (const Axis& axis : axes) {
    if (axis.strides[operand] < 0) return;
    elements *= axis.size;
    last += (axis.size - 1) * axis.strides[operand];
  }
  size_t bytes = elements * Info(dtype).bytes;
  // No two elements share memory, so any gap puts the last one further along.
  if (bytes < 2 * kHugePageBytes || last != elements - 1) return;

  std::align(kHugePageBytes, kHugePageBytes, data, bytes);
  madvise(data, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

}  // namespace treefold::cpu
