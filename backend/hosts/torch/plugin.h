// Puts the overrides in torch's dispatcher, and takes them out again.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_PLUGIN_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_PLUGIN_H_

#include <string>
#include <vector>

namespace treefold::torch_plugin {

// "CPU", and "CUDA" if this torch has it.
std::vector<std::string> DispatchKeys();

// The operators of stock.h must exist. When on already, only sets `strict`.
// These two must not run at once.
void Enable(bool strict);
void Disable();

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_PLUGIN_H_
