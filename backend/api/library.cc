// The functions of the C ABI that describe and configure the library.

#include <cstdint>

#include "backend/api/dlpack_view.h"
#include "backend/api/errors.h"
#include "backend/api/treefold.h"
#include "backend/registry/builtin.h"
#include "backend/runtime/stats.h"
#include "backend/runtime/thread_pool.h"
#include "kernels/cpu/targets.h"
#include "kernels/cuda/cuda_kernels.h"
#include "ops/catalog.h"
#include "ops/status_macros.h"

using treefold::Catalog;
using treefold::CheckNotNull;
using treefold::Guarded;

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): these end in a null.

int32_t treefold_abi_version() { return TREEFOLD_ABI_VERSION; }

int32_t treefold_find_op(const char* name) {
  for (int32_t op = 0; name != nullptr && op < std::ssize(Catalog()); ++op) {
    if (Catalog()[op].name == name) return op;
  }
  return -1;
}

treefold_status treefold_describe_op(int32_t id, treefold_op_info* info) {
  return Guarded([&] {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(info, "info"));
    TREEFOLD_RETURN_IF_ERROR(
        treefold::CheckRange("op", id, 0, treefold_num_ops() - 1));
    const treefold::Op& op = Catalog()[id];
    *info = {.name = op.name.data(),
             .summary = op.summary.data(),
             .num_inputs = static_cast<int32_t>(op.inputs.size()),
             .num_outputs = static_cast<int32_t>(op.outputs.size()),
             .writes_elements = op.writes_elements() ? 1 : 0};
    return absl::OkStatus();
  });
}

int32_t treefold_num_ops() { return static_cast<int32_t>(Catalog().size()); }

treefold_status treefold_list_kernels(void (*visit)(void*, const char*,
                                                    const char*, const char*),
                                      void* context) {
  using treefold::DeviceType;
  return Guarded([&] {
    TREEFOLD_RETURN_IF_ERROR(CheckNotNull(visit, "visit"));
    const treefold::Registry& registry = treefold::BuiltinRegistry();
    for (const DeviceType device : {DeviceType::kCpu, DeviceType::kCuda}) {
      for (const treefold::Op& op : Catalog()) {
        const treefold::Op::Method& method = op.methods[0];
        for (const treefold::DType dtype : op.dtypes) {
          if (registry.Find(method, method.ReadsAs(dtype), device) == nullptr) {
            continue;
          }
          visit(context, op.name.data(), Info(dtype).name.data(),
                Name(device).data());
        }
      }
    }
    return absl::OkStatus();
  });
}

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
