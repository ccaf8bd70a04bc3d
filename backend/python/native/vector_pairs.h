#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_VECTOR_PAIRS_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_VECTOR_PAIRS_H_

#include <cstdint>

#include "backend/api/treefold.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {

// Makes `broadcast` a view of `first` in the shape that both inputs broadcast
// to. Raises unless their vectors, which lie along `axis`, are equally long.
void PairVectors(const DLTensor& first, const DLTensor& second, int64_t axis,
                 Tensor& broadcast);

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_VECTOR_PAIRS_H_
