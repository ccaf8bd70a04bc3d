#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_REFUSAL_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_REFUSAL_H_

#include <torch/csrc/stable/c/shim.h>

#include <stdexcept>

namespace treefold::torch_plugin {

// Hands a call to the stock kernel, which serves it or raises its own error. It
// must be thrown before anything of the caller's is written.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void Require(bool condition, const char* otherwise) {
  if (!condition) throw Refusal(otherwise);
}

inline void RequireSuccess(AOTITorchError status) {
  Require(status == AOTI_TORCH_SUCCESS, "torch could not make a tensor");
}

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_REFUSAL_H_
