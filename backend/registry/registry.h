#ifndef TREEFOLD_BACKEND_REGISTRY_REGISTRY_H_
#define TREEFOLD_BACKEND_REGISTRY_REGISTRY_H_

#include <array>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "kernels/kernel.h"
#include "ops/catalog.h"
#include "ops/device.h"
#include "ops/dtype.h"

namespace treefold {

// (op, dtype, device) -> kernel. It cannot change, so lookups take no lock.
class Registry {
 public:
  // Null if there is none. `dtype` is the plan's.
  const KernelEntry* Find(const Op::Method& method, DType dtype,
                          DeviceType device) const {
    return table_[method.id][static_cast<int>(dtype)][static_cast<int>(device)];
  }

 private:
  friend class RegistryBuilder;
  using ByDevice = std::array<const KernelEntry*, kNumDeviceTypes>;

  Registry() = default;

  std::vector<std::array<ByDevice, kDTypes.size()>> table_;
  std::array<KernelList, kNumDeviceTypes> kernels_;
};

class RegistryBuilder {
 public:
  explicit RegistryBuilder(absl::Span<const Op> catalog) : catalog_(catalog) {}

  void Add(DeviceType device, KernelList kernels);

  // Gives each dtype the narrowest kernel that holds it. An integer type that
  // none holds gets one for 64-bit integers, which is right for results that
  // wrap. Fails on a duplicate, or if a device that has kernels lacks one.
  absl::StatusOr<Registry> Build() &&;

 private:
  absl::Status AddMethod(const Op& op, const Op::Method& method);

  absl::Span<const Op> catalog_;
  Registry registry_;
};

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_REGISTRY_REGISTRY_H_
