#include "kernels/cpu/cpu_kernels.h"

#include <cstddef>
#include <memory>

#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/driver.h"
#include "kernels/cpu/schedule.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

class CpuKernel : public Kernel {
 public:
  CpuKernel(int reducer, DType dtype)
      : reducer_(reducer),
        dtype_(dtype),
        footprint_(cpu::FootprintOf(reducer, dtype)) {}

  ElementOrder order() const {
    return footprint_.ignores_order ? ElementOrder::kMemory
                                    : ElementOrder::kLogical;
  }

  absl::StatusOr<size_t> ScratchBytes(
      const Plan& plan, const Resources& resources) const override {
    return cpu::ScratchBytes(
        cpu::MakeSchedule(plan, footprint_, resources.workers.count));
  }

  absl::Status Run(const Plan& plan, const Resources& resources,
                   AlignedScratch get_scratch) const override {
    TREEFOLD_ASSIGN_OR_RETURN(routines, cpu::RoutinesInUse(reducer_, dtype_));
    const cpu::Job job = {
        plan, *routines,
        cpu::MakeSchedule(plan, footprint_, resources.workers.count)};
    TREEFOLD_ASSIGN_OR_RETURN(scratch,
                              get_scratch(cpu::ScratchBytes(job.schedule)));
    cpu::Drive(job, resources.workers, static_cast<std::byte*>(scratch));
    return absl::OkStatus();
  }

 private:
  int reducer_;
  DType dtype_;
  cpu::Footprint footprint_;
};

}  // namespace

KernelList CpuKernels() {
  KernelList list;
  for (int reducer = 0; reducer < std::ssize(cpu::kReducerNames); ++reducer) {
    for (const DType dtype : cpu::kElementTypes) {
      auto kernel = std::make_unique<CpuKernel>(reducer, dtype);
      const ElementOrder order = kernel->order();
      list.push_back(
          {cpu::kReducerNames[reducer], dtype, order, std::move(kernel)});
    }
  }
  return list;
}

}  // namespace treefold
