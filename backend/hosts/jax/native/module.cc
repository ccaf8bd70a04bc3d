// treefold._jax_plugin, which treefold/jax drives.

#include <nanobind/nanobind.h>

#include "backend/api/treefold.h"
#include "backend/hosts/jax/native/handlers.h"

namespace treefold::jax_plugin {
namespace {

namespace nb = nanobind;

nb::capsule Capsule(XLA_FFI_Handler* handler) {
  return nb::capsule(reinterpret_cast<void*>(handler));
}

}  // namespace

NB_MODULE(_jax_plugin, module) {
  module.attr("cpu_handler") = Capsule(CpuHandler());
  module.attr("cuda_handler") = Capsule(CudaHandler());
  module.def("count_declined", [](const char* op, const char* reason) {
    treefold_count_declined(op, reason);
  });
}

}  // namespace treefold::jax_plugin
