// The arithmetic that some operators do around their reductions: in loops where
// UsesLoops, and otherwise by torch's operators. All tensors but masks are of
// floats, on one device.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_ARITHMETIC_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_ARITHMETIC_H_

#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// out = mask ? fill : x, of one shape. `out` has the dtype of `x`, or is `x`.
void FillWhere(Call& call, const Tensor& out, const Tensor& x,
               const Tensor& mask, double fill);

// For a float32 `wide` and a `narrow` of its shape:
// wide = (wide rounds to narrow) ? wide : narrow.
void ResetUnlessRoundsTo(Call& call, const Tensor& wide, const Tensor& narrow);

// The rest take 0-d or 1-d tensors of one shape, and of any mix of dtypes.

void SetToZero(const Tensor& out);

// x + 0, which turns -0 into +0. It may overwrite `x`.
Tensor PlusZero(Call& call, const Tensor& x);

// out = a / b, or just `a` if `b` is absent.
void Divide(const Tensor& out, const Tensor& a, const Tensor& b);

// running = (1 - momentum) * running + momentum * factor * x.
void MoveTowards(Call& call, const Tensor& running, const Tensor& x,
                 double momentum, double factor);

// 1 / sqrt(variance + eps).
Tensor InverseDeviation(Call& call, const Tensor& variance, double eps);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_ARITHMETIC_H_
