// treefold._torch_plugin, which python/_eager drives.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <string>

#include "backend/hosts/torch/native/operators/norm_loops.h"
#include "backend/hosts/torch/native/overrides.h"
#include "backend/hosts/torch/native/plugin.h"
#include "backend/hosts/torch/native/python_kernel.h"
#include "backend/hosts/torch/native/stock.h"

NB_MODULE(_torch_plugin, module) {
  namespace plugin = treefold::torch_plugin;
  nanobind::enum_<plugin::Mode>(module, "Mode")
      .value("OFF", plugin::Mode::kOff)
      .value("DEFAULT", plugin::Mode::kDefault)
      .value("WHOLE_MODEL", plugin::Mode::kWholeModel);
  module.def("stock_operators", [](plugin::Mode mode) {
    nanobind::dict names;
    for (const std::string& overload : plugin::Overloads(mode)) {
      names[overload.c_str()] = plugin::StockOperatorName(overload);
    }
    return names;
  });
  module.def("stock_kernel", plugin::StockKernel);
  module.def("python_kernel", plugin::PythonKernel);
  module.def("loop_kernel", plugin::LoopKernel);
  module.def("dispatch_keys", plugin::DispatchKeys);
  module.def("count_declined", [](const char* overload, const char* reason) {
    treefold_count_declined(plugin::FindKernel(overload).op, reason);
  });
  module.def("set_strict", plugin::SetStrict);
  module.def("set_mode", plugin::SetMode);
  module.def("has_other_callers", plugin::HasOtherCallers);
  nanobind::class_<plugin::Library>(module, "Library")
      .def(nanobind::init<std::string, std::string>())
      .def("implement", &plugin::Library::Implement)
      .def("implement_loop", &plugin::Library::ImplementLoop)
      .def("close", &plugin::Library::Close);
}
