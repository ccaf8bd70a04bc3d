// The element-wise ops that operators run around their reductions. Inputs
// broadcast and may have any real types. `out` is of floats, and may be an
// input.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_MAPS_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_MAPS_H_

#include <span>

#include "backend/hosts/onnxruntime/native/axes.h"
#include "backend/hosts/onnxruntime/native/context.h"
#include "backend/hosts/onnxruntime/native/tensor.h"

namespace treefold::ort {

// Refuses shapes that do not broadcast together.
PerAxis BroadcastShape(Shape a, Shape b);

// out = x + alpha * y.
void Add(const Context& context, const Tensor& out, const Tensor& x,
         const Tensor& y, double alpha = 1);

// Adds two or three terms, from left to right.
void AddAll(const Context& context, const Tensor& out,
            std::span<const Tensor> terms);

// out = x, rounded. Does nothing if `out` is absent, or is `x`.
void Convert(const Context& context, const Tensor& out, const Tensor& x);

void Multiply(const Context& context, const Tensor& out, const Tensor& x,
              const Tensor& y);

void Divide(const Context& context, const Tensor& out, const Tensor& x,
            const Tensor& y);

// Changes each element of `x` that equals `from` to `to`.
void Replace(const Context& context, const Tensor& x, double from, double to);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_MAPS_H_
