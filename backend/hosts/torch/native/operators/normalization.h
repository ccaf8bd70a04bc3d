// What the norm layers share. They differ in how they view their input.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_NORMALIZATION_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_NORMALIZATION_H_

#include <cstdint>
#include <initializer_list>

#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/calls/unbox.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// Its methods take tensors in torch's shapes, and decline any that do not fit.
struct Normalization {
  // One number for each row: a mean, say.
  struct Statistics {
    const Tensor& mean;  // Absent for rms_norm.
    const Tensor& inverse_deviation;
  };

  // Writes `y`, `statistics` and, unless it is absent, `variance`.
  void Forward(Call& call, const Tensor& x, const Tensor& weight,
               const Tensor& bias, double eps, const Tensor& y,
               const Statistics& statistics, const Tensor& variance = {}) const;

  // Gives the call the gradients that `wanted` names, as results 0, 1 and 2.
  // `eps` is the forward pass's, or else a guess at it.
  void Backward(Call& call, const Tensor& gradient, const Tensor& x,
                const Tensor& weight, const Statistics& statistics, double eps,
                OutputMask wanted) const;

  // Unless the parameter is absent, or has the right shape.
  void CheckShape(Call& call, const Tensor& parameter) const;

  Tensor Whole(const Tensor& tensor) const;
  Tensor ForRows(const Tensor& statistic) const;
  Tensor ForParameters(const Tensor& parameter) const;

  int32_t op;            // Of the forward pass.
  Ints shape;            // Of the input, as it is viewed.
  Axes row_axes;         // Those that a statistic is taken over.
  Axes shared_axes;      // Those that the weight and the bias are repeated on.
  Ints parameter_shape;  // As torch has it.
  DType parameter_dtype;
  Format format = Format::kContiguous;  // Of the output and input's gradient.
  bool is_grouped = false;  // Viewed as [batch, groups, channels, ...].
};

// The dtype that the parameters which are present have in common: that of `x`,
// or float32 beside a 16-bit `x`.
DType ParameterDType(Call& call, const Tensor& x,
                     std::initializer_list<const Tensor*> parameters);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_NORMALIZATION_H_
