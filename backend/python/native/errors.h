#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_ERRORS_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_ERRORS_H_

#include "backend/api/treefold.h"

namespace treefold::python {

// Raises the library's last error, as the type that NumPy would raise.
[[noreturn]] void Raise(treefold_status status);

inline void Check(treefold_status status) {
  if (status != TREEFOLD_OK) Raise(status);
}

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_ERRORS_H_
