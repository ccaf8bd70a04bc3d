#ifndef TREEFOLD_KERNELS_KERNEL_H_
#define TREEFOLD_KERNELS_KERNEL_H_

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/resources.h"
#include "ops/call.h"
#include "ops/dtype.h"

namespace treefold {

class ShardKernel;

// Lends memory on the call's device, aligned to kScratchAlignment; null for 0
// bytes.
using AlignedScratch = absl::FunctionRef<absl::StatusOr<void*>(size_t bytes)>;

// One function, for one type, on one device. It makes its own plan of each
// call, which has been checked and has some output that is not empty. Safe to
// call from any thread.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // Depends on the call's sizes and strides, and never on its addresses.
  virtual absl::StatusOr<size_t> ScratchBytes(
      const Call& /*call*/, const Resources& /*resources*/) const {
    return 0;
  }

  // Asks once for ScratchBytes, and allocates nothing. A CUDA kernel only
  // enqueues its work.
  virtual absl::Status Run(const Call& call, const Resources& resources,
                           AlignedScratch get_scratch) const = 0;

  // Null unless this kind of op can be computed in shards.
  virtual const ShardKernel* for_shards() const { return nullptr; }
};

struct KernelEntry {
  std::string_view function;  // As the catalog's methods name it.
  DType dtype;                // It serves calls whose kernel_dtype this Holds.
  std::unique_ptr<Kernel> kernel;
};

using KernelList = std::vector<KernelEntry>;

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_KERNEL_H_
