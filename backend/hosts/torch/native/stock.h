// The way back to torch's own kernels.
//
// The stable ABI cannot call a kernel that was overridden; only Python can. So
// each overload has a private operator, whose Python kernel is the stock one.
// An exception would lose its type on its way back through the ABI, so it is
// caught on the Python side, and thrown again on this one.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_STOCK_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_STOCK_H_

#include <nanobind/nanobind.h>
#include <torch/csrc/stable/c/shim.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

// The private operator has the overload's parameters, and returns Tensor?[].
std::string StockOperatorName(std::string_view overload);

// Makes that operator's kernel from `stock`, which calls torch's.
nanobind::object StockKernel(nanobind::callable stock);

// Whether this thread is inside CallStock: stock kernels call other operators.
bool InStockKernel();

// Consumes the stack. Throws what the stock kernel raised.
void CallStock(std::string_view overload, StableIValue* stack,
               std::span<OwnedHandle> results);

// While a StockLoop lives, its thread keeps the GIL after its first CallStock.
// Otherwise a loop of declined calls would wait for the GIL at every step.
class StockLoop {
 public:
  StockLoop();
  StockLoop(const StockLoop&) = delete;
  StockLoop& operator=(const StockLoop&) = delete;
  ~StockLoop();

  void KeepGil();

 private:
  StockLoop* outer_;
  std::optional<nanobind::gil_scoped_acquire> gil_;
};

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_STOCK_H_
