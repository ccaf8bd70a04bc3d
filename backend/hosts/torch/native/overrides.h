// The aten operators that the plugin takes over, in a table for each family.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OVERRIDES_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OVERRIDES_H_

#include <torch/csrc/stable/c/shim.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/native/calls/unbox.h"

namespace treefold::torch_plugin {

struct Override {
  // In treefold's catalog. A declined call is counted under it.
  const char* op;
  // The overload that returns new tensors, and the one that takes `out`. That
  // is null where torch's calls the first, or where `server` calls torch's.
  std::array<const char*, 2> overloads;
  Server server;
};

// Takes the arguments off the stack, and leaves the results there.
void RunKernel(const Override& row, int32_t op, StableIValue* stack,
               size_t num_arguments, size_t num_results);

using BoxedFunction = void (*)(StableIValue* stack, uint64_t num_arguments,
                               uint64_t num_results);

struct Kernel {
  const Override* row;
  BoxedFunction function;
};

// torch gives a kernel no context, so each row needs a function of its own.
template <const auto& kRows>
std::vector<Kernel> KernelsOf() {
  return []<size_t... kIndices>(std::index_sequence<kIndices...>) {
    return std::vector<Kernel>{
        {&kRows[kIndices],
         [](StableIValue* stack, uint64_t num_arguments, uint64_t num_results) {
           static const int32_t kOp = treefold_find_op(kRows[kIndices].op);
           RunKernel(kRows[kIndices], kOp, stack, num_arguments, num_results);
         }}...};
  }(std::make_index_sequence<kRows.size()>());
}

std::vector<Kernel> ReductionKernels();
std::vector<Kernel> SoftmaxKernels();
std::vector<Kernel> LossKernels();
std::vector<Kernel> LogitLossKernels();
std::vector<Kernel> LayerNormKernels();
std::vector<Kernel> BatchNormKernels();

// Those of every row, such as "sum.dim_IntList".
std::vector<std::string> Overloads();

Kernel FindKernel(const std::string& overload);

// Whether a declined call raises.
void SetStrict(bool strict);

// While set, the kernels hand each call to torch's own, uncounted.
void SetBypassed(bool bypassed);

// Whether another live thread has ever entered a kernel, or asked this.
bool HasOtherCallers();

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OVERRIDES_H_
