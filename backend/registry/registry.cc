#include "backend/registry/registry.h"

#include <iterator>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

absl::StatusOr<const KernelEntry*> Choose(const KernelList& kernels,
                                          std::string_view function,
                                          DType dtype) {
  // Less is better.
  const auto rank = [&](const KernelEntry& entry) {
    const DTypeInfo& info = Info(entry.dtype);
    return Holds(entry.dtype, dtype) ? std::pair(0, info.digits)
                                     : std::pair(1, -info.digits);
  };
  const KernelEntry* best = nullptr;
  for (const KernelEntry& entry : kernels) {
    const bool wraps = Info(entry.dtype).is_integer() &&
                       Info(entry.dtype).bytes == 8 && Info(dtype).is_integer();
    if (entry.function != function || !(Holds(entry.dtype, dtype) || wraps))
      continue;
    if (best != nullptr && best->dtype == entry.dtype) {
      return absl::InternalError("has two kernels");
    }
    if (best == nullptr || rank(entry) < rank(*best)) best = &entry;
  }
  if (best == nullptr) return absl::InternalError("has no kernel");
  return best;
}

}  // namespace

void RegistryBuilder::Add(DeviceType device, KernelList kernels) {
  absl::c_move(kernels, std::back_inserter(
                            registry_.kernels_[static_cast<int>(device)]));
}

absl::Status RegistryBuilder::AddMethod(const Op& op,
                                        const Op::Method& method) {
  auto& by_dtype = registry_.table_.emplace_back();
  for (int device = 0; device < kNumDeviceTypes; ++device) {
    const KernelList& kernels = registry_.kernels_[device];
    if (kernels.empty()) continue;
    for (const DType given : op.dtypes) {
      const DType dtype = method.ReadsAs(given);
      const auto entry = Choose(kernels, method.function, dtype);
      if (!entry.ok()) {
        return absl::InternalError(Message(
            "(%s, %s, %s) %s", op.name, Info(given).name,
            Name(static_cast<DeviceType>(device)), entry.status().message()));
      }
      by_dtype[static_cast<int>(dtype)][device] = *entry;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Registry> RegistryBuilder::Build() && {
  for (const Op& op : catalog_) {
    for (const Op::Method& method : op.methods) {
      TREEFOLD_RETURN_IF_ERROR(AddMethod(op, method));
    }
  }
  return std::move(registry_);
}

}  // namespace treefold
