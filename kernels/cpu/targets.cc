#include "kernels/cpu/targets.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/routine_tables.h"
#include "kernels/reducers/elements.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

constexpr char kVariable[] = "TREEFOLD_CPU_TARGET";

// Indexed by DType, and then by reducer.
using Tables = std::array<const cpu::Routines*, cpu::kElementTypes.size()>;

#define TREEFOLD_ADD_TARGET(target)                    \
  Add(#target, {cpu::target::EveryReducer<Float16>(),  \
                cpu::target::EveryReducer<BFloat16>(), \
                cpu::target::EveryReducer<float>(),    \
                cpu::target::EveryReducer<double>()})

class Targets {
 public:
  Targets() {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("x86-64-v4")) TREEFOLD_ADD_TARGET(avx512);
    if (__builtin_cpu_supports("x86-64-v3")) TREEFOLD_ADD_TARGET(avx2);
#elif defined(__aarch64__)
    TREEFOLD_ADD_TARGET(neon);
#endif
    TREEFOLD_ADD_TARGET(portable);

    const char* name = std::getenv(kVariable);
    const absl::Status status =
        Use(name == nullptr || *name == '\0' ? names_[0] : name);
    if (!status.ok()) {
      bad_variable_ = absl::InvalidArgumentError(
          absl::StrFormat("%s: %s", kVariable, status.message()));
    }
  }

  static Targets& Get() {
    static absl::NoDestructor<Targets> targets;
    return *targets;
  }

  absl::Span<const std::string_view> names() const { return names_; }
  const Tables& tables(int target) const { return tables_[target]; }

  absl::StatusOr<int> InUse() const {
    const int target = in_use_.load(std::memory_order_relaxed);
    if (target == kNone) return bad_variable_;
    return target;
  }

  absl::Status Use(std::string_view name) {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("this CPU has no target '%s'; it has %s", name,
                          absl::StrJoin(names_, ", ")));
    }
    in_use_ = static_cast<int>(found - names_.begin());
    return absl::OkStatus();
  }

 private:
  static constexpr int kNone = -1;

  void Add(std::string_view name, const Tables& tables) {
    names_.push_back(name);
    tables_.push_back(tables);
  }

  std::vector<std::string_view> names_;
  std::vector<Tables> tables_;
  absl::Status bad_variable_;
  std::atomic<int> in_use_ = kNone;
};

#undef TREEFOLD_ADD_TARGET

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

absl::StatusOr<const cpu::Routines*> cpu::RoutinesInUse(int reducer,
                                                        DType dtype) {
  const Targets& targets = Targets::Get();
  TREEFOLD_ASSIGN_OR_RETURN(target, targets.InUse());
  return &targets.tables(target)[static_cast<int>(dtype)][reducer];
}

const cpu::Footprint& cpu::FootprintOf(int reducer, DType dtype) {
  return Targets::Get().tables(0)[static_cast<int>(dtype)][reducer].footprint;
}

}  // namespace treefold
