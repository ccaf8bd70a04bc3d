#ifndef TREEFOLD_KERNELS_KERNEL_H_
#define TREEFOLD_KERNELS_KERNEL_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/plan/plan.h"
#include "kernels/plan/planner.h"
#include "kernels/resources.h"
#include "kernels/shard/shard.h"
#include "ops/dtype.h"

namespace treefold {

// Lends memory on the input's device, aligned to kScratchAlignment; null for 0
// bytes.
using AlignedScratch = absl::FunctionRef<absl::StatusOr<void*>(size_t bytes)>;

// One reducer, for one input type, on one device. Safe to call from any thread.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // Depends on the plan's sizes and strides, and never on its addresses.
  virtual absl::StatusOr<size_t> ScratchBytes(
      const Plan& plan, const Resources& resources) const = 0;

  // Asks once for ScratchBytes, and allocates nothing. A CUDA kernel only
  // enqueues its work.
  virtual absl::Status Run(const Plan& plan, const Resources& resources,
                           AlignedScratch get_scratch) const = 0;
};

// The same for the steps of a sharded call, whose whole rows are not empty.
// Plans come from MakeShardPlan, and have outputs only to finish.
class ShardKernel {
 public:
  virtual ~ShardKernel() = default;

  virtual std::span<const PassTraits> passes() const = 0;

  virtual absl::StatusOr<size_t> ScratchBytes(
      const Plan& plan, const Shard& shard,
      const Resources& resources) const = 0;

  // After a merge, returns the next pass to run, or else the number of passes.
  virtual absl::StatusOr<int> Run(const Plan& plan, const Shard& shard,
                                  const Resources& resources,
                                  AlignedScratch get_scratch) const = 0;
};

struct KernelEntry {
  std::string_view reducer;
  DType dtype;         // It serves any plan whose dtype this Holds.
  ElementOrder order;  // What its plans must be made with.
  std::unique_ptr<Kernel> kernel;
  std::unique_ptr<ShardKernel> shard_kernel;
};

using KernelList = std::vector<KernelEntry>;

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_KERNEL_H_
