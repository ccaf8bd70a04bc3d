// What each ONNX reduction means in treefold's ops.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_REDUCERS_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_REDUCERS_H_

#include "backend/hosts/onnxruntime/native/context.h"
#include "backend/hosts/onnxruntime/native/tensor.h"

namespace treefold::ort {

// Fills `result`, which has the type of `x`. The call's op is the one that the
// table of operators names for the reducer.
using Reducer = void(Context& context, Call call, const Tensor& x,
                     const Tensor& result);

// The op as it is.
Reducer Plain;

// As in stock, signed integers saturate. Unsigned ones wrap.
Reducer Total;
Reducer L1;
Reducer SumSquare;

// An empty row gives the least or the greatest value of the type.
Reducer Max;
Reducer Min;

// The mean of integers is exact, and then rounded toward zero. As in stock,
// that of an empty row is 0.
Reducer Mean;

// Integers are read as float64, and the result is rounded toward zero.
Reducer InFloats;
Reducer LogSum;

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_REDUCERS_H_
