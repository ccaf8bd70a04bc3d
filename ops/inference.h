// The shapes and types that a checked reduction returns.

#ifndef TREEFOLD_OPS_INFERENCE_H_
#define TREEFOLD_OPS_INFERENCE_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ops/dtype.h"
#include "ops/reduction.h"
#include "ops/tensor_view.h"

namespace treefold {

Shape OutputShape(const Reduction& reduction, int output);

// The type of an output by default. Floats for each row may also be written as
// the call's dtype or its accumulator, and integers as any integer type.
DType OutputDType(const Reduction& reduction, int output);

// Fails unless `outputs` have the shapes, types and device needed.
absl::Status CheckOutputs(const Reduction& reduction,
                          absl::Span<const TensorView> outputs);

}  // namespace treefold

#endif  // TREEFOLD_OPS_INFERENCE_H_
