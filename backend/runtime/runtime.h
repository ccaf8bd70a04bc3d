// The life of a call: validate, look up, plan, launch, count.

#ifndef TREEFOLD_BACKEND_RUNTIME_RUNTIME_H_
#define TREEFOLD_BACKEND_RUNTIME_RUNTIME_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/resources.h"
#include "ops/call.h"

namespace treefold {

// Returns memory on the input's device, or null if there is not enough.
using ScratchSource = absl::FunctionRef<void*(size_t bytes)>;

// `call` must have passed CheckCall. Nothing is written unless its outputs are
// valid too. One that shares memory with an input, or with another, is a
// FailedPrecondition error, unless the kind runs in place and it is the very
// view that the input is.
absl::Status Run(const Call& call, const Resources& resources,
                 ScratchSource get_scratch);

// What Run would ask of its ScratchSource. Reads no data pointer.
absl::StatusOr<size_t> ScratchBytes(const Call& call,
                                    const Resources& resources);

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_RUNTIME_RUNTIME_H_
