// Between types, by way of treefold's vector code: the host's 16-bit floats
// convert one at a time. Each conversion is counted as a `sum`.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_CONVERSION_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_CONVERSION_H_

#include "backend/hosts/onnxruntime/native/context.h"
#include "backend/hosts/onnxruntime/native/tensor.h"

namespace treefold::ort {

// Floats in their accumulator's type: `x` itself, or a temporary copy.
Tensor Widen(Context& context, const Tensor& x);

// Where to compute `result` in `type`: `result` itself, or a temporary.
Tensor StandIn(Context& context, const Tensor& result, Type type);

// Rounds a stand-in into its result, if they are two tensors.
void Store(const Context& context, const Tensor& stand_in,
           const Tensor& result);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_CONVERSION_H_
