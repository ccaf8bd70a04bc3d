#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_INVALID_CALL_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_INVALID_CALL_H_

#include <torch/csrc/stable/c/shim.h>

#include <stdexcept>

namespace treefold::torch_plugin {

// Hands a call to the stock kernel, for that to raise its own error. It must be
// thrown before anything of the caller's is written.
//
// A call that stock might serve takes Call::Decline instead. Throwing takes the
// unwinder's lock, and a child that another thread forks then hangs on it.
struct InvalidCall : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void Require(bool condition, const char* otherwise) {
  if (!condition) throw InvalidCall(otherwise);
}

inline void RequireSuccess(AOTITorchError status) {
  Require(status == AOTI_TORCH_SUCCESS, "torch could not make a tensor");
}

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_INVALID_CALL_H_
