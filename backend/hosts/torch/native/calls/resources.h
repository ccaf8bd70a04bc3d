// What torch lends a call: its threads, or its current stream and allocator.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_RESOURCES_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_RESOURCES_H_

#include "backend/api/treefold.h"

namespace treefold::torch_plugin {

// treefold_run, with the resources of the first output's device.
treefold_status RunWithResources(const treefold_call& call);

// Whether the torch in this process can tell its current CUDA stream.
bool HasCudaStreams();

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_RESOURCES_H_
