// What nll_loss and cross_entropy share around their reductions.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_LABELS_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_LABELS_H_

#include <cstdint>

#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// As torch numbers them.
enum LossReduction : uint8_t { kNone, kMean, kSum };

// Of a 2-d or 4-d `x`, whose axis 1 is the classes. `classes` has its other
// axes, and is int64 or uint8.
struct Labels {
  const Tensor& classes;
  int64_t ignore_index;
};

// Writes -x[label] * weight[label], or 0 if the label is ignored. `weight` may
// be absent. `out` must be torch's. It checks the labels as stock does.
void PickLosses(Call& call, const Tensor& out, const Tensor& x,
                const Labels& labels, const Tensor& weight);

// Likewise with no weight, in a temporary.
Tensor UnweightedLosses(Call& call, const Tensor& x, const Labels& labels);

// weight[label], or 0 if the label is ignored. A label out of range is for the
// caller to report.
Tensor PickWeights(Call& call, const Labels& labels, const Tensor& weight);

// How many are not ignored, as a 0-d tensor of float64.
Tensor CountLabels(Call& call, const Labels& labels);

// out = 0 + total / divisor, where an absent divisor is 1. Adding 0 turns the
// -0 of perfect predictions into stock's +0.
void FinishLoss(Call& call, const Tensor& out, const Tensor& total,
                const Tensor& divisor);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_LABELS_H_
