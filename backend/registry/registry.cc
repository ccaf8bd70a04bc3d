#include "backend/registry/registry.h"

#include <iterator>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_format.h"

namespace treefold {

void RegistryBuilder::Add(DeviceType device, KernelList kernels) {
  absl::c_move(kernels, std::back_inserter(
                            registry_.kernels_[static_cast<int>(device)]));
}

absl::StatusOr<Registry> RegistryBuilder::Build() && {
  for (const Op& op : catalog_) {
    auto& by_dtype = registry_.table_.emplace_back();
    for (int device = 0; device < kNumDeviceTypes; ++device) {
      const KernelList& kernels = registry_.kernels_[device];
      if (kernels.empty()) continue;
      for (const DType dtype : op.dtypes) {
        const auto serves = [&](const KernelEntry& entry) {
          return entry.reducer == op.reducer && entry.dtype == dtype;
        };
        if (const auto count = absl::c_count_if(kernels, serves); count != 1) {
          return absl::InternalError(absl::StrFormat(
              "(%s, %s, %s) has %d kernels", op.name, Info(dtype).name,
              Name(static_cast<DeviceType>(device)), count));
        }
        by_dtype[static_cast<int>(dtype)][device] =
            &*absl::c_find_if(kernels, serves);
      }
    }
  }
  return std::move(registry_);
}

}  // namespace treefold
