#include "kernels/cpu/targets.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_join.h"
#include "kernels/cpu/target_list.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

constexpr char kVariable[] = "TREEFOLD_CPU_TARGET";

class Targets {
 public:
  Targets() {
    int place = 0;
#define TREEFOLD_ADD_TARGET(target, runs, unused) \
  if (runs) Add(#target, place);                  \
  ++place;
    TREEFOLD_FOR_EACH_TARGET(TREEFOLD_ADD_TARGET, )
#undef TREEFOLD_ADD_TARGET

    const char* name = std::getenv(kVariable);
    const absl::Status status =
        Use(name == nullptr || *name == '\0' ? names_[0] : name);
    if (!status.ok()) {
      bad_variable_ = absl::InvalidArgumentError(
          Message("%s: %s", kVariable, status.message()));
    }
  }

  static Targets& Get() {
    static absl::NoDestructor<Targets> targets;
    return *targets;
  }

  absl::Span<const std::string_view> names() const { return names_; }
  int place(int target) const { return places_[target]; }

  absl::StatusOr<int> InUse() const {
    const int target = in_use_.load(std::memory_order_relaxed);
    if (target == kNone) return bad_variable_;
    return target;
  }

  absl::Status Use(std::string_view name) {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) {
      return absl::InvalidArgumentError(
          Message("this CPU has no target '%s'; it has %s", name,
                  absl::StrJoin(names_, ", ")));
    }
    in_use_ = static_cast<int>(found - names_.begin());
    return absl::OkStatus();
  }

 private:
  static constexpr int kNone = -1;

  void Add(std::string_view name, int place) {
    names_.push_back(name);
    places_.push_back(place);
  }

  std::vector<std::string_view> names_;
  std::vector<int> places_;
  absl::Status bad_variable_;
  std::atomic<int> in_use_ = kNone;
};

}  // namespace

absl::Span<const std::string_view> CpuTargets() {
  return Targets::Get().names();
}

absl::StatusOr<std::string_view> CpuTargetInUse() {
  TREEFOLD_ASSIGN_OR_RETURN(target, Targets::Get().InUse());
  return CpuTargets()[target];
}

absl::Status UseCpuTarget(std::string_view name) {
  return Targets::Get().Use(name);
}

absl::StatusOr<int> cpu::TargetInUse() {
  const Targets& targets = Targets::Get();
  TREEFOLD_ASSIGN_OR_RETURN(target, targets.InUse());
  return targets.place(target);
}

}  // namespace treefold
