#include "kernels/cuda/launch/driver.h"

#include <dlfcn.h>

#include <optional>

namespace treefold::cuda {
namespace {

std::optional<Driver> Open() {
  void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) return std::nullopt;
  const auto find = [&]<class Function>(const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  };
  Driver driver;
  const bool complete = find("cuDriverGetVersion", driver.get_version) &&
                        find("cuGetErrorString", driver.get_error_string) &&
                        find("cuInit", driver.initialize) &&
                        find("cuDeviceGet", driver.get_device) &&
                        find("cuDeviceGetAttribute", driver.get_attribute) &&
                        find("cuCtxGetCurrent", driver.get_current_context) &&
                        find("cuCtxSetCurrent", driver.set_current_context) &&
                        find("cuCtxGetDevice", driver.get_current_device) &&
                        find("cuStreamGetCtx", driver.get_stream_context);
  return complete ? std::optional(driver) : std::nullopt;
}

}  // namespace

const Driver* LoadDriver() {
  static const std::optional<Driver> driver = Open();
  return driver ? &*driver : nullptr;
}

}  // namespace treefold::cuda
