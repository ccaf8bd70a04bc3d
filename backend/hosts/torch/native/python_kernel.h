// Kernels for the operators that only Python can be given: a Scalar cannot
// cross the stable ABI.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_PYTHON_KERNEL_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_PYTHON_KERNEL_H_

#include <nanobind/nanobind.h>

#include <string>

namespace treefold::torch_plugin {

// The overload's kernel as a Python function, where `schema` is torch's
// FunctionSchema with a float for each Scalar. None before torch 2.15, whose
// stable ABI cannot read Python's objects.
nanobind::object PythonKernel(const std::string& overload,
                              nanobind::handle schema);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_PYTHON_KERNEL_H_
