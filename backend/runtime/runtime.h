// The life of a call: validate, look up, plan, launch, count.

#ifndef TREEFOLD_BACKEND_RUNTIME_RUNTIME_H_
#define TREEFOLD_BACKEND_RUNTIME_RUNTIME_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "kernels/resources.h"
#include "ops/inference.h"
#include "ops/tensor_view.h"

namespace treefold {

// Returns memory on the input's device, or null if there is not enough.
using ScratchSource = absl::FunctionRef<void*(size_t bytes)>;

// `reduction` must have passed CheckReduction. Nothing is written unless the
// rest of the call is valid too. Outputs that share memory with an input, or
// among themselves, are a FailedPrecondition error.
absl::Status Run(const Reduction& reduction,
                 absl::Span<const TensorView> outputs,
                 const Resources& resources, ScratchSource get_scratch);

// What Run would ask of its ScratchSource. Reads no data pointer.
absl::StatusOr<size_t> ScratchBytes(const Reduction& reduction,
                                    absl::Span<const TensorView> outputs,
                                    const Resources& resources);

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_RUNTIME_RUNTIME_H_
