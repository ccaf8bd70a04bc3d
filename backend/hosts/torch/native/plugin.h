// Puts the overrides in torch's dispatcher, and takes them out again.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_PLUGIN_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_PLUGIN_H_

#include <torch/csrc/stable/c/shim.h>

#include <string>
#include <vector>

namespace treefold::torch_plugin {

// "CPU", and "CUDA" if this torch has it.
std::vector<std::string> DispatchKeys();

// Kernels for one namespace and dispatch key. It has no destructor: at exit,
// torch's dispatcher may be destroyed first.
class Library {
 public:
  Library(const std::string& space, const std::string& key);

  // Registers the kernel of `overload` for the operator `name`, which must have
  // the same parameters. StockOperatorName(overload) must be defined already.
  void Implement(const std::string& name, const std::string& overload);

  // Gives the operator `name` the loop of that name in norm_loops.h.
  void ImplementLoop(const std::string& name);

  // Puts back the kernels that these replaced.
  void Close();

 private:
  TorchLibraryHandle handle_ = nullptr;
};

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_PLUGIN_H_
