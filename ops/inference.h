// What an op accepts, and the shapes and types that it returns.

#ifndef TREEFOLD_OPS_INFERENCE_H_
#define TREEFOLD_OPS_INFERENCE_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ops/axis_set.h"
#include "ops/catalog.h"
#include "ops/dtype.h"
#include "ops/result.h"
#include "ops/tensor_view.h"

namespace treefold {

using Shape = absl::InlinedVector<int64_t, 8>;

// An op applied to some axes of a tensor.
struct Reduction {
  const Op* op;
  TensorView input;
  AxisSet axes;
  bool keepdims;
};

// Fails unless the op is defined for this input and these axes. An unsupported
// dtype is an Unimplemented error.
absl::Status CheckReduction(const Reduction& reduction);

// The shape of every output.
Shape OutputShape(const Reduction& reduction);

// The type of an output by default. Values for each row may also be written in
// the input's accumulator type.
DType OutputDType(const Reduction& reduction, int output);

// Fails unless `outputs` have the number, shape, types and device needed.
absl::Status CheckOutputs(const Reduction& reduction,
                          absl::Span<const TensorView> outputs);

}  // namespace treefold

#endif  // TREEFOLD_OPS_INFERENCE_H_
