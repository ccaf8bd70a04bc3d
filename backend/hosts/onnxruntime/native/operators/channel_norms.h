// The norms over channels, or over groups of them.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_CHANNEL_NORMS_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_CHANNEL_NORMS_H_

#include "backend/hosts/onnxruntime/context.h"

namespace treefold::ort {

KernelMaker InstanceNorm;
KernelMaker GroupNorm;
KernelMaker TrainingBatchNorm;
KernelMaker MeanVarianceNorm;
KernelMaker BranchwiseRmsNorm;

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_CHANNEL_NORMS_H_
