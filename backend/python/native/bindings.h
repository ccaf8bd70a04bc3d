// The parts of treefold._native. Their contracts are in _native.pyi.

#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_BINDINGS_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_BINDINGS_H_

#include <nanobind/nanobind.h>

namespace treefold::python {

void BindOps(nanobind::module_& module);
void BindCalls(nanobind::module_& module);

// Makes a Call from plain NumPy arguments without leaving C++.
void BindEntry(nanobind::module_& module);

// Makes a Call a step of a sharded one.
void BindShards(nanobind::module_& module);

void BindSettings(nanobind::module_& module);

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_BINDINGS_H_
