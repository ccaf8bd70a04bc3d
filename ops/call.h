// A call of any kind of op, what makes it valid, and what it returns.

#ifndef TREEFOLD_OPS_CALL_H_
#define TREEFOLD_OPS_CALL_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ops/axis_set.h"
#include "ops/broadcast.h"
#include "ops/catalog.h"
#include "ops/dtype.h"
#include "ops/limits.h"
#include "ops/tensor_view.h"

namespace treefold {

// It borrows its tensors. Fill in the inputs, call SettleShape, fill in the
// axes and the attributes, and call CheckCall. Outputs come last.
struct Call {
  // With no tensors or axes yet, and the attributes' defaults.
  explicit Call(const Op& of) : op(&of) {
    for (size_t i = 0; i < of.attributes.size(); ++i) {
      attributes[i] = of.attributes[i].if_absent;
    }
  }

  // What the data is converted to as it is read.
  DType dtype() const { return asked_dtype.value_or(inputs[0]->dtype); }

  int rank() const { return static_cast<int>(shape.size()); }

  // These two are for kinds that have axes.
  int64_t row_length() const;
  Shape RowShape() const;  // Of a tensor with one number for each row.

  const Op* op;
  // In the op's order, and null where left out. The first is always there.
  std::array<const TensorView*, kMaxInputs> inputs = {};
  absl::Span<const TensorView> outputs;
  std::array<double, kMaxAttributes> attributes = {};
  std::optional<DType> asked_dtype;
  AxisSet axes = AxisSet::All(0);
  bool keepdims = false;
  // If the inputs are a shard of each row, what row_length() gives.
  std::optional<int64_t> whole_length;

  // SettleShape sets these two.
  Shape shape;  // What the inputs with a number for each element broadcast to.
  Device device = {};

  // CheckCall sets these.
  const Op::Method* method = nullptr;
  DType kernel_dtype = {};  // What the kernel's type must hold.
};

// What differs from one kind of op to the next.
struct KindRules {
  std::string_view name;
  bool runs_in_place;  // Whether an output may be the very view that an input
                       // is.
  bool takes_host_numbers;  // Whether a 0-d CPU input suits a call on any
                            // device.
  absl::Status (*check)(const Call& call);
  DType (*kernel_dtype)(const Call& call);
  int (*least_outputs)(const Op& op);
  DType (*output_dtype)(const Call& call, int output);
  bool (*accepts_dtype)(const Call& call, int output, DType dtype);
};

// Each is defined in kinds/.
extern const KindRules kReduceRules;
extern const KindRules kMapRules;

inline const KindRules& RulesOf(Kind kind) {
  // Indexed by Kind.
  static constexpr std::array kRules = {&kReduceRules, &kMapRules};
  return *kRules[static_cast<int>(kind)];
}

// Sets the call's shape and device. Fails if an input is missing, lies on
// another device or does not broadcast.
absl::Status SettleShape(Call& call);

// Fails unless the op is defined for these inputs, axes and attributes. An
// unsupported dtype is an Unimplemented error.
absl::Status CheckCall(Call& call);

// The rest are for a call that has passed.

Shape OutputShape(const Call& call, int output);

// The type of an output by default. Floats for each row may also be written as
// the call's dtype or its accumulator, and integers as any integer type.
inline DType OutputDType(const Call& call, int output) {
  return RulesOf(call.op->kind).output_dtype(call, output);
}

// Fails unless its outputs have the shapes, types and device needed.
absl::Status CheckOutputs(const Call& call);

}  // namespace treefold

#endif  // TREEFOLD_OPS_CALL_H_
