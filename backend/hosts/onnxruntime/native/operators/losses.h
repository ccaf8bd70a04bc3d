// The losses of scores shaped [batch, classes, ...] against labels.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_LOSSES_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_LOSSES_H_

#include "backend/hosts/onnxruntime/native/context.h"

namespace treefold::ort {

KernelMaker SoftmaxCrossEntropyLoss;
KernelMaker NegativeLogLikelihoodLoss;

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_LOSSES_H_
