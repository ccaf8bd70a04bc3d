// The operators that divide each row by its norm of order 1 or 2. A row of
// zeros stays as it is.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_LP_NORMALIZATION_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_LP_NORMALIZATION_H_

#include "backend/hosts/onnxruntime/native/context.h"

namespace treefold::ort {

KernelMaker LpNormalization;

// Of ai.onnx.ml.
KernelMaker Normalizer;

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_LP_NORMALIZATION_H_
