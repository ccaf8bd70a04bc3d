// The handlers of the one custom call that serves every op. Its results are the
// op's first outputs, without the reduced axes, and its attributes are:
//
//   op          The op's name. Ids change, and compiled programs are kept.
//   axes        The reduced axes.
//   dtype       The name of what the data is converted to, or an empty string.
//   inputs      Which of the op's inputs each operand is. The rest are absent.
//   order       Which axis each dimension is, in the buffers that have this
//               rank; or empty. In memory, the axes are in row-major order.
//   attributes  Optional: the op's, by name, each an f64, an i64 or an i1.
//   parameter   Optional: an array of the op's first attribute, or an empty
//   one.
//
// Exported programs hold these, so none may change its meaning.

#ifndef TREEFOLD_BACKEND_HOSTS_JAX_NATIVE_HANDLERS_H_
#define TREEFOLD_BACKEND_HOSTS_JAX_NATIVE_HANDLERS_H_

#include <xla/ffi/api/c_api.h>

namespace treefold::jax_plugin {

XLA_FFI_Handler* CpuHandler();
XLA_FFI_Handler* CudaHandler();

}  // namespace treefold::jax_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_JAX_NATIVE_HANDLERS_H_
