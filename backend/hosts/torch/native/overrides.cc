#include "backend/hosts/torch/native/overrides.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <new>
#include <span>
#include <stdexcept>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/stock.h"
#include "backend/hosts/torch/native/tensors/invalid_call.h"

namespace treefold::torch_plugin {
namespace {

std::atomic<bool> is_strict = false;
std::atomic<Mode> current_mode = Mode::kDefault;
std::atomic<int> num_callers = 0;

// Counts this thread in `num_callers`, from now until it ends.
void CountCaller() {
  struct Caller {
    Caller() { ++num_callers; }
    ~Caller() { --num_callers; }
  };
  thread_local const Caller kCaller;
}

const std::map<std::string, Kernel>& KernelsByOverload() {
  static const auto kKernels = [] {
    std::map<std::string, Kernel> kernels;
    for (const auto table :
         {ReductionKernels, SoftmaxKernels, LossKernels, LogitLossKernels,
          LayerNormKernels, BatchNormKernels, MapKernels}) {
      for (const Kernel& kernel : table())
        kernels.emplace(kernel.overload, kernel);
    }
    return kernels;
  }();
  return kKernels;
}

void ReplaceWithClone(StableIValue& value) {
  AtenTensorHandle clone = nullptr;
  TORCH_ERROR_CODE_CHECK(
      aoti_torch_clone(stable::to<AtenTensorHandle>(value), &clone));
  Boxed<Tensor>::Release(std::exchange(value, stable::from(clone)));
}

// Even strict mode runs the stock kernel, on copies of the `out` tensors: if
// the call is invalid, the user must get stock's error and not ours.
void Decline(const char* op, const std::string& overload,
             const std::string& reason, std::span<StableIValue> outs,
             const auto& call_stock) {
  // A stock kernel made this call. Only the outer call is counted or refused.
  if (InStockKernel()) return call_stock();
  const bool strict = is_strict;
  if (strict) std::ranges::for_each(outs, ReplaceWithClone);
  call_stock();
  treefold_count_declined(op, reason.c_str());
  if (strict) {
    throw std::runtime_error("treefold is strict, and would leave aten::" +
                             overload + " to the stock kernel: " + reason);
  }
}

}  // namespace

void RunKernel(const BoundRow& bound, StableIValue* stack, size_t num_arguments,
               size_t num_results) {
  const Override& row = bound.row;
  std::span outs(stack + row.server.num_parameters, stack + num_arguments);
  Form form = outs.empty() ? Form::kFunctional : Form::kOut;
  if (bound.is_in_place) {
    form = Form::kInPlace;
    outs = {stack, 1};
  }
  const char* const overload = row.overloads[static_cast<int>(form)];
  Call call(bound.op, form, outs, num_results);
  const std::span<OwnedHandle> results = call.results();
  const auto call_stock = [&] { CallStock(overload, stack, results); };

  CountCaller();
  try {
    if (current_mode < bound.mode) {
      call.PassToStock();
    } else {
      row.server.serve(call, stack);
    }
  } catch (const InvalidCall& error) {
    call.Decline(error.what());
  } catch (const std::bad_alloc&) {
    call.Decline("there is no memory for a temporary");
  }
  if (call.is_declined()) {
    Decline(row.op, overload, call.reason(), outs, call_stock);
  } else if (call.is_passed()) {
    call_stock();
  } else {
    for (size_t i = 0; i < outs.size(); ++i) {
      const auto out = stable::to<AtenTensorHandle>(outs[i]);
      // In place it is also a parameter, which is released below.
      results[i] = bound.is_in_place ? Share(out) : OwnedHandle(out);
    }
    row.server.release(stack);
  }
  for (size_t i = 0; i < num_results; ++i) {
    AtenTensorHandle result = results[i].release();
    if (result == nullptr) aoti_torch_new_uninitialized_tensor(&result);
    stack[i] = stable::from(result);
  }
}

std::vector<std::string> Overloads(Mode mode) {
  std::vector<std::string> overloads;
  for (const auto& [overload, kernel] : KernelsByOverload()) {
    if (kernel.mode == mode) overloads.push_back(overload);
  }
  return overloads;
}

Kernel FindKernel(const std::string& overload) {
  return KernelsByOverload().at(overload);
}

void SetStrict(bool strict) { is_strict = strict; }

void SetMode(Mode mode) { current_mode = mode; }

Mode CurrentMode() { return current_mode; }

bool HasOtherCallers() {
  CountCaller();
  return num_callers > 1;
}

}  // namespace treefold::torch_plugin
