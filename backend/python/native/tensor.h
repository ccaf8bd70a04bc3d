#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_TENSOR_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_TENSOR_H_

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>

#include "backend/api/treefold.h"

namespace treefold::python {

// A DLTensor that owns its shape and strides, and keeps its data alive.
struct Tensor {
  Tensor() {
    view.shape = shape.data();
    view.strides = strides.data();
  }
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;

  DLTensor view = {};
  std::array<int64_t, TREEFOLD_MAX_RANK> shape;
  std::array<int64_t, TREEFOLD_MAX_RANK> strides;
  nanobind::object owner;
};

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_TENSOR_H_
