#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_ERRORS_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_ERRORS_H_

#include <nanobind/nanobind.h>

#include "backend/api/treefold.h"

namespace treefold::python {

// Raises the type that NumPy would.
[[noreturn]] void Raise(treefold_status status, const nanobind::str& message);

inline void Check(treefold_status status) {
  if (status != TREEFOLD_OK) {
    Raise(status, nanobind::str(treefold_last_error()));
  }
}

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_ERRORS_H_
