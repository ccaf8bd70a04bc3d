#include "backend/registry/builtin.h"

#include <utility>

#include "absl/base/no_destructor.h"
#include "kernels/cpu/cpu_kernels.h"
#include "kernels/cuda/cuda_kernels.h"

namespace treefold {

const Registry& BuiltinRegistry() {
  static const absl::NoDestructor<Registry> registry([] {
    RegistryBuilder builder(Catalog());
    builder.Add(DeviceType::kCpu, CpuKernels());
    builder.Add(DeviceType::kCuda, CudaKernels());
    return std::move(builder).Build().value();
  }());
  return *registry;
}

}  // namespace treefold
