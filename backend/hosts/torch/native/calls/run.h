// Calls of treefold on torch's tensors.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_RUN_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_RUN_H_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// An op that reduces, as the fields of a treefold_call.
struct Reduction {
  int32_t op;
  std::array<const Tensor*, 6> inputs;  // Optional ones may be null, or absent.
  Axes axes;
  bool keepdim = false;
  std::optional<DType> dtype;
  std::optional<double> parameter;
};

// An element-wise op, whose inputs broadcast together.
struct Map {
  int32_t op;
  std::array<const Tensor*, 4> inputs;  // Null after the last.
  std::array<double, 3> attributes;     // All of the op's, in its order.
};

// The shape that these broadcast to.
Ints BroadcastShape(std::span<const Tensor* const> inputs);

// Copies `x`, converted to any `dtype`: a sum over no axes.
Reduction Conversion(const Tensor& x, DType dtype);

// Absent outputs may end the list. Declines what treefold refuses.
void Run(Call& call, const Reduction& reduction,
         std::initializer_list<const Tensor*> outputs);

// The outputs' dtype is the call's. One may be the very view that an input is.
void RunMap(Call& call, const Map& map,
            std::initializer_list<const Tensor*> outputs);

// Likewise. Returns false, having written nothing, if treefold cannot rule out
// that `out` overlaps itself or an input.
bool RunUnlessOverlapping(Call& call, const Map& map, const Tensor& out);

// Gives the call its one or two results, of `shape`: new and contiguous ones,
// or its `out` tensors.
void RunIntoResults(Call& call, const Reduction& reduction, const Ints& shape,
                    std::array<DType, 2> dtypes);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_RUN_H_
