#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_ADDITION_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_ADDITION_H_

#include <span>

#include "backend/hosts/onnxruntime/axes.h"
#include "backend/hosts/onnxruntime/context.h"
#include "backend/hosts/onnxruntime/tensor.h"

namespace treefold::ort {

// Refuses shapes that do not broadcast together.
PerAxis BroadcastShape(std::span<const Tensor> terms);

// The skip connection before a norm: adds two or three dense tensors of floats
// from left to right. 16-bit ones are added in float32 and rounded once.
void Add(const Context& context, std::span<const Tensor> terms,
         const Tensor& sum);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_ADDITION_H_
