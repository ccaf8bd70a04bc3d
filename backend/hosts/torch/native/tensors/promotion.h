// The dtype and the strides that torch gives the result of an element-wise op.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_PROMOTION_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_PROMOTION_H_

#include <optional>
#include <span>

#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// The dtype that they promote to, if it is a float. It takes a Python number
// for a 0-d tensor, since the stable ABI cannot tell the two apart.
std::optional<DType> PromotedFloat(std::span<const Tensor* const> inputs);

// For a new result of `shape`, to which the inputs broadcast. Its axes lie in
// memory as the inputs' do, and the earlier input decides where they differ.
Ints PromotedStrides(std::span<const Tensor* const> inputs, const Ints& shape);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_TENSORS_PROMOTION_H_
