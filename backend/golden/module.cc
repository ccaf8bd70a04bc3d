// treefold._golden, which `python -m treefold check` drives.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <stdexcept>
#include <vector>

#include "backend/api/treefold.h"
#include "backend/golden/device.h"
#include "backend/golden/gpus.h"
#include "backend/golden/runner.h"
#include "backend/golden/vectors.h"

namespace treefold::golden {
namespace {

namespace nb = nanobind;

std::unique_ptr<Device> OpenCpu(const char* target) {
  if (treefold_set_cpu_target(target) != TREEFOLD_OK) {
    throw std::runtime_error(treefold_last_error());
  }
  return std::make_unique<Cpu>();
}

void Bind(nb::module_& module) {
  nb::class_<Vector>(module, "Vector")
      .def_ro("op", &Vector::op)
      .def_ro("parameter", &Vector::parameter)
      .def_ro("digest", &Vector::digest)
      .def_prop_ro("recipe",
                   [](const Vector& self) { return self.recipe.name; })
      .def_prop_ro("dtype", [](const Vector& self) {
        return Info(self.recipe.dtype).name;
      });
  nb::class_<Device>(module, "Device").def("digest", DigestOn);
  module.def("vectors",
             [] { return std::vector(Vectors().begin(), Vectors().end()); });
  module.def("gpu_names", GpuNames);
  module.def("open_cpu", OpenCpu);
  module.def("open_gpu", OpenGpu);
}

}  // namespace
}  // namespace treefold::golden

NB_MODULE(_golden, module) { treefold::golden::Bind(module); }
