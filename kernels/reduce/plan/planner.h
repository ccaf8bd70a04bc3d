#ifndef TREEFOLD_KERNELS_REDUCE_PLAN_PLANNER_H_
#define TREEFOLD_KERNELS_REDUCE_PLAN_PLANNER_H_

#include "kernels/reduce/plan/plan.h"
#include "ops/call.h"

namespace treefold {

enum class ElementOrder : uint8_t {
  kLogical,  // Row-major over the reduced axes, as the tree needs.
  kMemory,   // By address, for results that depend on no order or position.
};

// Plans a checked reduction that has rows. Allocates nothing.
// The first input's strides come out non-negative on every axis that may be
// turned round: the kept ones, and with kMemory the reduced ones too.
ReducePlan MakeReducePlan(const Call& call, ElementOrder order);

// The same, but rows are numbered in row-major order, whatever their strides,
// so that every shard numbers them alike. There may be none.
ReducePlan MakeShardPlan(const Call& call);

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_PLAN_PLANNER_H_
