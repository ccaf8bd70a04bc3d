#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_GIL_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_GIL_H_

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace treefold::python {

// Lets other Python threads run for as long as it lives.
//
// Before 3.14, an exiting Python ends a daemon thread that asks for the GIL by
// unwinding its stack, which aborts the process at nanobind's noexcept frames.
// This parks the thread instead, as later Pythons do.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_GIL_H_
