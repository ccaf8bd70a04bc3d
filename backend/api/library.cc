// The functions of the C ABI that configure the library, and count its calls.

#include <cstdint>

#include "backend/api/dlpack_view.h"
#include "backend/api/errors.h"
#include "backend/api/treefold.h"
#include "backend/runtime/stats.h"
#include "backend/runtime/thread_pool.h"
#include "kernels/cpu/targets.h"
#include "kernels/cuda/cuda_kernels.h"
#include "ops/status_macros.h"

using treefold::CheckNotNull;
using treefold::Guarded;

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): these end in a null.

int32_t treefold_abi_version() { return TREEFOLD_ABI_VERSION; }

treefold_status treefold_check_device(DLDevice device) {
  return Guarded([&]() -> absl::Status {
    TREEFOLD_ASSIGN_OR_RETURN(known, treefold::FromDLPack(device));
    return known.type == treefold::DeviceType::kCuda
               ? treefold::CheckCudaDevice(known.index)
               : absl::OkStatus();
  });
}

int32_t treefold_get_num_threads() { return treefold::NumThreads(); }

treefold_status treefold_set_num_threads(int32_t count) {
  return Guarded([&] { return treefold::SetNumThreads(count); });
}

const char* treefold_cpu_target(int32_t index) {
  const char* name = nullptr;
  Guarded([&] {  // The first call allocates the list.
    const auto names = treefold::CpuTargets();
    if (index >= 0 && index < std::ssize(names)) name = names[index].data();
    return absl::OkStatus();
  });
  return name;
}

treefold_status treefold_get_cpu_target(const char** name) {
  return Guarded([&] {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(name, "name"));
    const auto target = treefold::CpuTargetInUse();
    if (target.ok()) *name = target->data();
    return target.status();
  });
}

treefold_status treefold_set_cpu_target(const char* name) {
  return Guarded([&] {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(name, "name"));
    return treefold::UseCpuTarget(name);
  });
}

treefold_status treefold_count_declined(const char* op, const char* reason) {
  return Guarded([&] {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(op, "op"));
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(reason, "reason"));
    if (*reason == '\0') return absl::InvalidArgumentError("reason is empty");
    treefold::CountDeclined(op, reason);
    return absl::OkStatus();
  });
}

treefold_status treefold_list_stats(void (*visit)(void*, const char*,
                                                  const char*, int64_t),
                                    void* context) {
  return Guarded([&] {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(visit, "visit"));
    for (const auto& [op, reason, calls] : treefold::CallCounts()) {
      visit(context, op.c_str(), reason.empty() ? nullptr : reason.c_str(),
            calls);
    }
    return absl::OkStatus();
  });
}

treefold_status treefold_reset_stats() {
  return Guarded([] {
    treefold::ResetCallCounts();
    return absl::OkStatus();
  });
}

// NOLINTEND(bugprone-suspicious-stringview-data-usage)
