#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_TENSOR_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_TENSOR_H_

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>

#include "backend/api/treefold.h"
#include "backend/python/native/dtypes.h"

namespace treefold::python {

inline constexpr DLTensor kAbsent = {.ndim = TREEFOLD_ABSENT};

// A DLTensor that owns its shape and strides, and keeps its data alive.
struct Tensor {
  Tensor() {
    view.shape = shape.data();
    view.strides = strides.data();
  }
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;

  // Makes it a 0-d float64 on the CPU, which a map takes on any device.
  void SetNumber(double value) {
    number = value;
    view.data = &number;
    view.device = {kDLCPU, 0};
    view.dtype = kFloat64;
  }

  DLTensor view = {};
  std::array<int64_t, TREEFOLD_MAX_RANK> shape;
  std::array<int64_t, TREEFOLD_MAX_RANK> strides;
  double number;
  nanobind::object owner;
};

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_TENSOR_H_
