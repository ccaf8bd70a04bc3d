#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_ADDITION_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_ADDITION_H_

#include <span>

#include "backend/hosts/onnxruntime/native/axes.h"
#include "backend/hosts/onnxruntime/native/context.h"
#include "backend/hosts/onnxruntime/native/tensor.h"

namespace treefold::ort {

// Refuses shapes that do not broadcast together. Absent tensors have no say.
PerAxis BroadcastShape(std::span<const Tensor> tensors);

// The skip connection before a norm: adds up to three dense tensors of float32
// or float64, from left to right. One that is short on an axis before the last
// repeats along it.
void Add(const Context& context, std::span<const Tensor> terms,
         const Tensor& sum);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_ADDITION_H_
