// treefold._torch_plugin, which treefold/torch.py drives.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "backend/hosts/torch/overrides.h"
#include "backend/hosts/torch/plugin.h"
#include "backend/hosts/torch/stock.h"

NB_MODULE(_torch_plugin, module) {
  namespace plugin = treefold::torch_plugin;
  module.def("stock_operators", [] {
    nanobind::dict names;
    for (const plugin::Override& row : plugin::kOverrides) {
      for (const char* overload : row.overloads) {
        names[overload] = plugin::StockOperatorName(overload);
      }
    }
    return names;
  });
  module.def("stock_kernel", plugin::StockKernel);
  module.def("dispatch_keys", plugin::DispatchKeys);
  module.def("enable", plugin::Enable);
  module.def("disable", plugin::Disable);
}
