// The operators whose stock kernels loop over norms. A norm takes a Scalar, and
// so reaches the plugin through Python: such a loop would wait for the GIL at
// each step. These loops call the norm's kernel directly.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_NORM_LOOPS_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_NORM_LOOPS_H_

#include <nanobind/nanobind.h>

#include <string>

#include "backend/hosts/torch/native/overrides.h"

namespace treefold::torch_plugin {

// The kernel of a private operator, whose schema python/_eager/loops.py
// has. It returns None, having written nothing, for a call that is invalid.
BoxedFunction FindNormLoop(const std::string& name);

// The aten operator's kernel: `ours`, or `stock` where that returns None. In
// C++, so that torch.compile finds no Python frame to trace.
nanobind::object LoopKernel(nanobind::callable ours, nanobind::callable stock);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_NORM_LOOPS_H_
