// Calls of treefold on torch's tensors.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_RUN_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_RUN_H_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>

#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// The fields of a treefold_call.
struct Reduction {
  int32_t op;
  std::array<const Tensor*, 6> inputs;  // Optional ones may be null, or absent.
  Axes axes;
  bool keepdim = false;
  std::optional<DType> dtype;
  std::optional<double> parameter;
};

// Only copies `x`, rounded to `dtype`: a sum over no axes.
Reduction Conversion(const Tensor& x, DType dtype);

// Absent outputs may end the list. Declines what treefold refuses.
void Run(Call& call, const Reduction& reduction,
         std::initializer_list<const Tensor*> outputs);

// Gives the call its one or two results, of `shape`: new and contiguous ones,
// or its `out` tensors.
void RunIntoResults(Call& call, const Reduction& reduction, const Ints& shape,
                    std::array<DType, 2> dtypes);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_RUN_H_
