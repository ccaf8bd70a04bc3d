#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_PYTHON_EXCEPTION_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_PYTHON_EXCEPTION_H_

#include <nanobind/nanobind.h>

#include <exception>
#include <string>

namespace torch {

// The interface by which torch's bindings let a C++ exception choose its Python
// type. Its header needs all of the unstable API, so it is declared here; a
// torch that had no class of this name would raise RuntimeError instead.
struct PyTorchError : std::exception {
  // NOLINTNEXTLINE(readability-identifier-naming): torch's name.
  virtual PyObject* python_type() = 0;
  std::string msg;
};

}  // namespace torch

namespace treefold::torch_plugin {

// Reaches the Python caller of a torch operator with `error`'s type and text.
// Only its construction needs the GIL.
class PythonException final : public torch::PyTorchError {
 public:
  explicit PythonException(const nanobind::python_error& error)
      : type_(error.type().inc_ref().ptr()) {
    msg = nanobind::str(error.value()).c_str();
  }

  const char* what() const noexcept override { return msg.c_str(); }
  PyObject* python_type() override { return type_; }

 private:
  PyObject* type_;  // Never released, since that needs the GIL. A class lives
                    // on anyway.
};

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_PYTHON_EXCEPTION_H_
