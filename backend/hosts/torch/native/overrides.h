// The aten operators that the plugin takes over, in a table for each file
// of operators/.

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

// Each serves all that the one before it does.
enum class Mode : uint8_t { kOff, kDefault, kWholeModel };

struct Override {
  // The op of treefold's catalog under which a declined call is counted.
  const char* op;
  // Indexed by Form. One is null where torch has none, where torch's calls
  // another of them, or where `server` needs torch's own.
  std::array<const char*, 3> overloads;
  Server server;
};

// What a row's function knows before any call.
struct BoundRow {
  const Override& row;
  int32_t op;
  Mode mode;  // The first that serves it.
  bool is_in_place;
};

// Takes the arguments off the stack, and leaves the results there.
void RunKernel(const BoundRow& bound, StableIValue* stack, size_t num_arguments,
               size_t num_results);

using BoxedFunction = void (*)(StableIValue* stack, uint64_t num_arguments,
                               uint64_t num_results);

// For one overload.
struct Kernel {
  const char* overload;
  const char* op;
  Mode mode;
  BoxedFunction function;
};

// torch gives a kernel no context, so each row needs a function of its own. The
// number of arguments then tells the functional form from the one with `out`.
template <const auto& kRows, size_t kIndex, Mode kMode, bool kIsInPlace>
void RunRow(StableIValue* stack, uint64_t num_arguments, uint64_t num_results) {
  static const BoundRow kBound = {
      kRows[kIndex], treefold_find_op(kRows[kIndex].op), kMode, kIsInPlace};
  RunKernel(kBound, stack, num_arguments, num_results);
}

template <const auto& kRows, Mode kMode = Mode::kDefault>
std::vector<Kernel> KernelsOf() {
  std::vector<Kernel> kernels;
  const auto append = [&](const Override& row, BoxedFunction usual,
                          BoxedFunction in_place) {
    const std::array functions = {usual, usual, in_place};
    for (size_t form = 0; form < functions.size(); ++form) {
      if (row.overloads[form] == nullptr) continue;
      kernels.push_back({row.overloads[form], row.op, kMode, functions[form]});
    }
  };
  [&]<size_t... kIndices>(std::index_sequence<kIndices...>) {
    (append(kRows[kIndices], RunRow<kRows, kIndices, kMode, false>,
            RunRow<kRows, kIndices, kMode, true>),
     ...);
  }(std::make_index_sequence<kRows.size()>());
  return kernels;
}

std::vector<Kernel> ReductionKernels();
std::vector<Kernel> SoftmaxKernels();
std::vector<Kernel> LossKernels();
std::vector<Kernel> LogitLossKernels();
std::vector<Kernel> LayerNormKernels();
std::vector<Kernel> BatchNormKernels();
std::vector<Kernel> MapKernels();

// Those that this mode adds to the one before it, such as "sum.dim_IntList".
std::vector<std::string> Overloads(Mode mode);

Kernel FindKernel(const std::string& overload);

// Whether a declined call raises.
void SetStrict(bool strict);

// The kernels of a later mode hand each call to torch's own, uncounted.
void SetMode(Mode mode);
Mode CurrentMode();

// Whether another live thread has ever entered a kernel, or called this
// function.
bool HasOtherCallers();

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_OVERRIDES_H_
