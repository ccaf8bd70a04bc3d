#ifndef TREEFOLD_KERNELS_PLAN_PLANNER_H_
#define TREEFOLD_KERNELS_PLAN_PLANNER_H_

#include "absl/types/span.h"
#include "kernels/plan/plan.h"
#include "ops/reduction.h"
#include "ops/tensor_view.h"

namespace treefold {

enum class ElementOrder : uint8_t {
  kLogical,  // Row-major over the reduced axes, as the tree needs.
  kMemory,   // By address, for results that depend on no order or position.
};

// The plan's dtype. A conversion that can change no result is left out, so that
// a kernel for the narrower type serves.
DType DataTypeOf(const Reduction& reduction);

// Plans a checked reduction that has rows. Allocates nothing.
// The first input's strides come out non-negative on every axis that may be
// turned round: the kept ones, and with kMemory the reduced ones too.
Plan MakePlan(const Reduction& reduction, absl::Span<const TensorView> outputs,
              ElementOrder order);

// The same, but rows are numbered in row-major order, whatever their strides,
// so that every shard numbers them alike. There may be none.
Plan MakeShardPlan(const Reduction& reduction,
                   absl::Span<const TensorView> outputs);

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_PLAN_PLANNER_H_
