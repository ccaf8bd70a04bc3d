// A call's op and inputs, and what makes them valid.

#ifndef TREEFOLD_OPS_REDUCTION_H_
#define TREEFOLD_OPS_REDUCTION_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "ops/axis_set.h"
#include "ops/catalog.h"
#include "ops/dtype.h"
#include "ops/limits.h"
#include "ops/tensor_view.h"

namespace treefold {

using Shape = absl::InlinedVector<int64_t, 8>;

// An op applied to some axes of its inputs.
struct Reduction {
  const Op* op;
  // In the op's order, and null where left out. The first is always there.
  std::array<const TensorView*, kMaxInputs> inputs;
  AxisSet axes;
  bool keepdims;
  std::optional<DType> asked_dtype;
  double parameter;
  // If the inputs are a shard of each row, what row_length() gives.
  std::optional<int64_t> whole_length;

  // The one that gives the call its shape and device.
  const TensorView& input() const { return *inputs[0]; }

  // What the data is converted to as it is read.
  DType dtype() const { return asked_dtype.value_or(input().dtype); }

  // Null if the parameter picks none.
  const Op::Method* method() const;

  int64_t row_length() const;

  // Of a tensor with one number for each row.
  Shape RowShape() const;
};

// Fails unless the op is defined for these inputs, axes and parameter. An
// unsupported dtype is an Unimplemented error.
absl::Status CheckReduction(const Reduction& reduction);

// Fails unless `tensor` is on the reduction's device. `what` names it.
absl::Status CheckDevice(const Reduction& reduction, const TensorView& tensor,
                         absl::FunctionRef<std::string()> what);

}  // namespace treefold

#endif  // TREEFOLD_OPS_REDUCTION_H_
