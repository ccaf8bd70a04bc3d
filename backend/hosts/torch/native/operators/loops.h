// Plain loops over CPU tensors.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_LOOPS_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_LOOPS_H_

#include <torch/csrc/stable/c/shim.h>
#include <torch/headeronly/util/BFloat16.h>
#include <torch/headeronly/util/Half.h>

#include <algorithm>
#include <cstdint>

#include "backend/hosts/torch/native/tensors/invalid_call.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// Calls `visit` with a zero of the C++ type of `dtype`.
decltype(auto) VisitFloat(DType dtype, const auto& visit) {
  if (dtype == kFloat32) return visit(0.0F);
  if (dtype == kFloat64) return visit(0.0);
  if (dtype == kFloat16) return visit(c10::Half(0));
  Require(dtype == kBfloat16, "the dtype is not a float");
  return visit(c10::BFloat16(0));
}

// A tensor's elements as `T`, from some place in it on.
template <class T>
struct Cursor {
  Cursor At(int axis, int64_t index) const {
    return {data + index * strides[axis], strides};
  }

  T* data;
  const int64_t* strides;
};

template <class T>
Cursor<T> As(const Tensor& tensor) {
  Require(tensor.data != nullptr || tensor.empty(), "a tensor has no data");
  return {static_cast<T*>(tensor.data), tensor.strides.begin()};
}

// Visits the part of `shape` from `axis` on that has [begin, end) there.
void ForEachIn(const Ints& shape, int axis, int64_t begin, int64_t end,
               const auto& visit, auto... cursors) {
  if (axis + 1 < shape.size()) {
    for (int64_t i = begin; i < end; ++i) {
      ForEachIn(shape, axis + 1, 0, shape[axis + 1], visit,
                cursors.At(axis, i)...);
    }
  } else {
    for (int64_t i = begin; i < end; ++i) visit(*cursors.At(axis, i).data...);
  }
}

// Calls `visit` with the elements at each index of `shape`, on this thread.
void ForEachInOrder(const Ints& shape, const auto& visit, auto... cursors) {
  if (shape.size() == 0) return visit(*cursors.data...);
  ForEachIn(shape, 0, 0, shape[0], visit, cursors...);
}

// Likewise, on torch's threads.
void ForEach(const Ints& shape, const auto& visit, auto... cursors) {
  constexpr int64_t kGrain = 32768;  // As in torch's own loops.
  const int64_t count = shape.Product();
  if (count <= kGrain) return ForEachInOrder(shape, visit, cursors...);
  auto run = [&](int64_t begin, int64_t end) {
    ForEachIn(shape, 0, begin, end, visit, cursors...);
  };
  torch_parallel_for(
      0, shape[0], std::max<int64_t>(kGrain / (count / shape[0]), 1),
      [](int64_t begin, int64_t end, void* context) {
        (*static_cast<decltype(run)*>(context))(begin, end);
      },
      &run);
}

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OPERATORS_LOOPS_H_
