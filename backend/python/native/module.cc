#include <nanobind/nanobind.h>

#include "backend/python/native/bindings.h"

NB_MODULE(_native, module) {
  nanobind::set_leak_warnings(false);  // Hosts keep objects until after exit.
  treefold::python::BindOps(module);
  treefold::python::BindCalls(module);
  treefold::python::BindEntry(module);
  treefold::python::BindShards(module);
  treefold::python::BindSettings(module);
}
