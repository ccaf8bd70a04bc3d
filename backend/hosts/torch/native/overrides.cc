#include "backend/hosts/torch/native/overrides.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <new>
#include <span>
#include <stdexcept>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/stock.h"
#include "backend/hosts/torch/native/tensors/invalid_call.h"

namespace treefold::torch_plugin {
namespace {

std::atomic<bool> is_strict = false;
std::atomic<bool> is_bypassed = false;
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
    for (const auto family :
         {ReductionKernels, SoftmaxKernels, LossKernels, LogitLossKernels,
          LayerNormKernels, BatchNormKernels}) {
      for (const Kernel& kernel : family()) {
        for (const char* overload : kernel.row->overloads) {
          if (overload != nullptr) kernels.emplace(overload, kernel);
        }
      }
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

// Strict mode runs the stock kernel too, on copies of the `out` tensors, since
// only that tells an invalid call, which keeps its error, from a declined one.
void Decline(const char* op, const std::string& overload,
             const std::string& reason, std::span<StableIValue> outs,
             const auto& call_stock) {
  // The call that led here is the one to report.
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

void RunKernel(const Override& row, int32_t op, StableIValue* stack,
               size_t num_arguments, size_t num_results) {
  const std::span outs(stack + row.server.num_parameters,
                       stack + num_arguments);
  const char* const overload = row.overloads[outs.empty() ? 0 : 1];
  Call call(op, outs, num_results);
  const std::span<OwnedHandle> results = call.results();
  const auto call_stock = [&] { CallStock(overload, stack, results); };

  CountCaller();
  try {
    if (is_bypassed) {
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
    row.server.release(stack);
    for (size_t i = 0; i < outs.size(); ++i) {
      results[i].reset(stable::to<AtenTensorHandle>(outs[i]));
    }
  }
  for (size_t i = 0; i < num_results; ++i) {
    AtenTensorHandle result = results[i].release();
    if (result == nullptr) aoti_torch_new_uninitialized_tensor(&result);
    stack[i] = stable::from(result);
  }
}

std::vector<std::string> Overloads() {
  std::vector<std::string> overloads;
  for (const auto& entry : KernelsByOverload()) {
    overloads.push_back(entry.first);
  }
  return overloads;
}

Kernel FindKernel(const std::string& overload) {
  return KernelsByOverload().at(overload);
}

void SetStrict(bool strict) { is_strict = strict; }

void SetBypassed(bool bypassed) { is_bypassed = bypassed; }

bool HasOtherCallers() {
  CountCaller();
  return num_callers > 1;
}

}  // namespace treefold::torch_plugin
