#ifndef TREEFOLD_KERNELS_REDUCE_PLAN_PLAN_H_
#define TREEFOLD_KERNELS_REDUCE_PLAN_PLAN_H_

#include <cstdint>

#include "kernels/inline.h"
#include "kernels/plan/indexer.h"
#include "ops/dtype.h"
#include "ops/limits.h"
#include "ops/result.h"
#include "ops/role.h"

namespace treefold {

struct Input {
  const void* data;
  DType dtype;
  Role role;
  bool is_absent;  // Then every element is `filler`, and its strides are 0.
  float filler;
};

struct Output {
  void* data;
  DType dtype;
  Result result;
};

// A validated call as plain data, for either device: `num_rows` independent
// reductions of `row_length` elements each, however those lie in memory.
struct ReducePlan {
  Input inputs[kMaxInputs];
  Output outputs[kMaxOutputs];
  int num_inputs;
  int num_outputs;

  // Data is converted to this and then, exactly, to the kernel's own type.
  // Other floats go straight to its accumulator. No type here is complex.
  DType dtype;
  double parameter;

  int64_t num_rows;    // At least 1.
  int64_t row_length;  // May be 0, and then no element is to be touched.

  // Axes of size 1 are dropped, and neighbours that step evenly in every
  // operand are merged. A side with none left gets one of size 1 and stride 1.
  int reduced_rank;
  int kept_rank;
  Axis axes[kMaxRank];  // The reduced ones, then the kept ones.

  // Numbers a row's elements in the tree's order. Operands with one number for
  // each row have strides of 0 here.
  TREEFOLD_INLINE Indexer reduced() const { return {axes, reduced_rank}; }

  // Numbers the rows in the first input's memory order.
  TREEFOLD_INLINE Indexer kept() const {
    return {axes + reduced_rank, kept_rank};
  }

  // The number of the input that has labels, or 0 if there are none.
  TREEFOLD_INLINE int labels() const {
    for (int i = 1; i < num_inputs; ++i) {
      if (inputs[i].role == Role::kLabels && !inputs[i].is_absent) return i;
    }
    return 0;
  }

  // Whether neighbouring rows lie closer together than a row's neighbouring
  // elements do, so that a kernel should walk many rows side by side.
  TREEFOLD_INLINE bool is_columns() const {
    const int64_t across = kept().inner().strides[kInput];
    const int64_t along = reduced().inner().strides[kInput];
    return num_rows > 1 &&
           (row_length <= 1 ||
            (across != 0 && across < (along < 0 ? -along : along)));
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_PLAN_PLAN_H_
