// What XLA lends a call. Each result points to its arguments.

#ifndef TREEFOLD_BACKEND_HOSTS_JAX_NATIVE_RESOURCES_H_
#define TREEFOLD_BACKEND_HOSTS_JAX_NATIVE_RESOURCES_H_

#include <xla/ffi/api/ffi.h>

#include "backend/api/treefold.h"

namespace treefold::jax_plugin {

treefold_resources CpuResources(xla::ffi::ThreadPool& pool);

treefold_resources CudaResources(void* stream,
                                 xla::ffi::ScratchAllocator& allocator);

}  // namespace treefold::jax_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_JAX_NATIVE_RESOURCES_H_
