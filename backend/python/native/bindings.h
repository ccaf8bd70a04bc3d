// The parts of treefold._native. Their contracts are in _native.pyi.

#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_BINDINGS_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_BINDINGS_H_

#include <nanobind/nanobind.h>

namespace treefold::python {

// The entry to each op, which serves plain NumPy calls without leaving C++.
void BindOps(nanobind::module_& module);

// The steps from which Python builds every other call.
void BindSteps(nanobind::module_& module);

// What makes those the steps of a sharded call.
void BindShards(nanobind::module_& module);

void BindSettings(nanobind::module_& module);

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_BINDINGS_H_
