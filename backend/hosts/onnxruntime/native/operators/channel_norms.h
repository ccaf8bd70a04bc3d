// The norms over channels, or over groups of them.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_CHANNEL_NORMS_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_CHANNEL_NORMS_H_

#include "backend/hosts/onnxruntime/native/context.h"

namespace treefold::ort {

KernelMaker InstanceNorm;
KernelMaker GroupNorm;
KernelMaker TrainingBatchNorm;
KernelMaker MeanVarianceNorm;
KernelMaker BranchwiseRmsNorm;

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_CHANNEL_NORMS_H_
