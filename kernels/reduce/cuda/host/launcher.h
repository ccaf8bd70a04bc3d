#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_HOST_LAUNCHER_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_HOST_LAUNCHER_H_

#include <list>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/cuda/launch/device.h"
#include "kernels/reduce/cuda/host/launch_choice.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/variant.h"
#include "kernels/reduce/plan/plan.h"

namespace treefold::cuda {

// Chooses the launches of one variant, and enqueues them on the current device.
class Launcher {
 public:
  using Choice = decltype(&ChooseLaunch);

  explicit Launcher(const Variant& variant);

  const Variant& variant() const { return variant_; }

  absl::StatusOr<Launch> Choose(const ReducePlan& plan, int device,
                                Choice choice = ChooseLaunch) const;

  // All that a whole call takes.
  absl::Status EnqueueStages(Arguments& arguments, void* stream) const;

  // For the arguments' stage: the kernel that reads the input, and the one that
  // merges its chunks.
  absl::Status EnqueueReader(Arguments& arguments, void* stream,
                             bool early = false) const;
  absl::Status EnqueueMerge(Arguments& arguments, void* stream) const;

  absl::Status EnqueueLeadPieces(Arguments& arguments, void* stream) const;

 private:
  const Workload& workload() const { return variant_.workload; }

  const void* KernelFor(Access access) const {
    return variant_.by_access[static_cast<int>(access)];
  }

  int SharedBytes(int slots) const {
    return kInboxesBytes + slots * workload().all_states_bytes;
  }

  Variant variant_;
  KernelLimits limits_;
};

// The launchers of a general variant, and of the tuned variants that have its
// accumulator.
class Launchers {
 public:
  Launchers(const Variant& general, std::span<const Variant> variants);

  const Launcher& general() const { return general_; }
  const Launcher& For(const ReducePlan& plan) const;

 private:
  Launcher general_;
  std::list<Launcher> tuned_;  // They cannot be moved.
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_HOST_LAUNCHER_H_
