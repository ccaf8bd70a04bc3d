#include "backend/hosts/torch/plugin.h"

#include <torch/csrc/stable/library.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/arguments.h"
#include "backend/hosts/torch/overrides.h"
#include "backend/hosts/torch/resources.h"
#include "backend/hosts/torch/serve.h"
#include "backend/hosts/torch/stock.h"
#include "backend/hosts/torch/tensors.h"

namespace treefold::torch_plugin {
namespace {

namespace stable = torch::stable::detail;

std::atomic<bool> is_strict = false;

// Raw handles: at exit, torch's dispatcher may be destroyed before these.
std::vector<TorchLibraryHandle> libraries;

void ReplaceWithClone(StableIValue& value) {
  AtenTensorHandle clone = nullptr;
  TORCH_ERROR_CODE_CHECK(
      aoti_torch_clone(stable::to<AtenTensorHandle>(value), &clone));
  TensorDeleter()(
      stable::to<AtenTensorHandle>(std::exchange(value, stable::from(clone))));
}

// Strict mode runs the stock kernel too, on copies of the `out` tensors, since
// only that tells an invalid call, which keeps its error, from a declined one.
void Decline(const Override& row, const std::string& reason,
             std::span<StableIValue> stack, std::span<OwnedTensor> results) {
  const std::span<StableIValue> outs = OutsOn(row, stack);
  const std::string overload = row.overloads[outs.empty() ? 0 : 1];
  if (InStockKernel()) {  // The call that led here is the one to report.
    CallStock(overload, stack, results);
    return;
  }
  const bool strict = is_strict;
  if (strict) std::ranges::for_each(outs, ReplaceWithClone);
  CallStock(overload, stack, results);
  treefold_count_declined(row.op, reason.c_str());
  if (strict) {
    throw std::runtime_error("treefold is strict, and would leave aten::" +
                             overload + " to the stock kernel: " + reason);
  }
}

// Takes the arguments off the stack, and leaves the results there.
void RunKernel(const Override& row, int32_t op, std::span<StableIValue> stack,
               size_t num_results) {
  const Arguments arguments(row, stack);
  std::array<OwnedTensor, kMaxOutputs> storage;
  const std::span results(storage.data(), num_results);
  const Refusal refusal = is_strict && CountsMask(row, arguments)
                              ? ServeCount(row, op, arguments, results)
                              : Serve(row, op, arguments, results);
  if (refusal != nullptr) {
    Decline(row, refusal, stack, results);
  } else {
    ReleaseInputs(row, stack);
    for (size_t i = 0; i < OutsOn(row, stack).size(); ++i) {
      results[i].reset(arguments.outs[i]);
    }
  }
  for (size_t i = 0; i < num_results; ++i) {
    stack[i] = stable::from(results[i].release());
  }
}

// A kernel gets no context, so each row needs a function of its own.
template <size_t kRow>
void Kernel(StableIValue* stack, uint64_t num_arguments, uint64_t num_results) {
  static const int32_t kOp = treefold_find_op(kOverrides[kRow].op);
  RunKernel(kOverrides[kRow], kOp, {stack, num_arguments}, num_results);
}

constexpr auto kKernels = []<size_t... kRows>(std::index_sequence<kRows...>) {
  return std::array{&Kernel<kRows>...};
}(std::make_index_sequence<kOverrides.size()>());

}  // namespace

std::vector<std::string> DispatchKeys() {
  if (HasCudaStreams()) return {"CPU", "CUDA"};
  return {"CPU"};
}

void Enable(bool strict) {
  is_strict = strict;
  if (!libraries.empty()) return;
  for (const std::string& key : DispatchKeys()) {
    TorchLibraryHandle library = nullptr;
    TORCH_ERROR_CODE_CHECK(aoti_torch_library_init_impl(
        "aten", key.c_str(), __FILE__, __LINE__, &library));
    libraries.push_back(library);
    for (size_t row = 0; row < kOverrides.size(); ++row) {
      for (const char* overload : kOverrides[row].overloads) {
        TORCH_ERROR_CODE_CHECK(torch_library_impl(
            library, overload, kKernels[row], TORCH_ABI_VERSION));
      }
    }
  }
}

void Disable() {
  for (TorchLibraryHandle library : std::exchange(libraries, {})) {
    aoti_torch_delete_library_object(library);
  }
}

}  // namespace treefold::torch_plugin
