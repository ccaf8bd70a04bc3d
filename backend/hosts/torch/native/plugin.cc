#include "backend/hosts/torch/native/plugin.h"

#include <torch/headeronly/util/shim_utils.h>

#include <utility>

#include "backend/hosts/torch/native/calls/resources.h"
#include "backend/hosts/torch/native/operators/norm_loops.h"
#include "backend/hosts/torch/native/overrides.h"

namespace treefold::torch_plugin {

std::vector<std::string> DispatchKeys() {
  if (HasCudaStreams()) return {"CPU", "CUDA"};
  return {"CPU"};
}

Library::Library(const std::string& space, const std::string& key) {
  TORCH_ERROR_CODE_CHECK(aoti_torch_library_init_impl(
      space.c_str(), key.c_str(), __FILE__, __LINE__, &handle_));
}

void Library::Implement(const std::string& name, const std::string& overload) {
  TORCH_ERROR_CODE_CHECK(torch_library_impl(
      handle_, name.c_str(), FindKernel(overload).function, TORCH_ABI_VERSION));
}

void Library::ImplementLoop(const std::string& name) {
  TORCH_ERROR_CODE_CHECK(torch_library_impl(
      handle_, name.c_str(), FindNormLoop(name), TORCH_ABI_VERSION));
}

void Library::Close() {
  aoti_torch_delete_library_object(std::exchange(handle_, nullptr));
}

}  // namespace treefold::torch_plugin
