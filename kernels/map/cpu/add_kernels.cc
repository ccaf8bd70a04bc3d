#include "kernels/map/cpu/add_kernels.h"

#include <algorithm>
#include <memory>

#include "kernels/map/cpu/driver.h"
#include "kernels/map/cpu/schedule.h"
#include "kernels/map/plan.h"
#include "ops/status_macros.h"

namespace treefold::cpu {
namespace {

class CpuKernel : public Kernel {
 public:
  // Both are rows of the tables: this kernel's own, and its accumulator's.
  CpuKernel(const Tables<MapRoutine>& tables, size_t own, size_t wide)
      : tables_(tables), own_(own), wide_(wide) {}

  absl::Status Run(const Call& call, const Resources& resources,
                   AlignedScratch /*get_scratch*/) const override {
    TREEFOLD_ASSIGN_OR_RETURN(target, TargetInUse());
    const MapRoutine& own = tables_[target][own_];
    MapPlan plan = MakeMapPlan(call);
    const MapSchedule schedule = MakeMapSchedule(
        plan, own.element == plan.dtype, own.cost, resources.workers.count);
    DriveMap(plan, schedule,
             own.element == schedule.element ? own : tables_[target][wide_],
             resources.workers);
    return absl::OkStatus();
  }

 private:
  Tables<MapRoutine> tables_;
  size_t own_;
  size_t wide_;
};

}  // namespace

void AddMapKernels(const Tables<MapRoutine>& tables, KernelList& list) {
  const std::span<const MapRoutine> table = tables[0];
  for (size_t i = 0; i < table.size(); ++i) {
    const MapRoutine& own = table[i];
    const auto wide = std::ranges::find_if(table, [&](const MapRoutine& other) {
      return other.function == own.function &&
             other.element == Info(own.element).accumulator;
    });
    list.push_back(
        {own.function, own.element,
         std::make_unique<CpuKernel>(tables, i, wide - table.begin())});
  }
}

}  // namespace treefold::cpu
