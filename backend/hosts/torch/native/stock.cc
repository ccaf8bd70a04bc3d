#include "backend/hosts/torch/native/stock.h"

#include <torch/csrc/stable/library.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "backend/hosts/torch/native/python_exception.h"

namespace treefold::torch_plugin {
namespace {

namespace nb = nanobind;

thread_local std::exception_ptr stock_error;
thread_local int stock_depth = 0;
thread_local StockLoop* stock_loop = nullptr;

}  // namespace

std::string StockOperatorName(std::string_view overload) {
  std::string name = "treefold::stock_" + std::string(overload);
  std::ranges::replace(name, '.', '_');
  return name;
}

// In C++, so that torch.compile finds no Python frame to trace.
nb::object StockKernel(nb::callable stock) {
  return nb::cpp_function([stock = std::move(stock)](
                              const nb::args& args,
                              const nb::kwargs& kwargs) -> nb::tuple {
    try {
      const nb::object result = stock(*args, **kwargs);
      return nb::isinstance<nb::tuple>(result) ? nb::borrow<nb::tuple>(result)
                                               : nb::make_tuple(result);
    } catch (const nb::python_error& error) {
      stock_error = std::make_exception_ptr(PythonException(error));
      return nb::make_tuple();
    }
  });
}

bool InStockKernel() { return stock_depth > 0; }

void CallStock(std::string_view overload, StableIValue* stack,
               std::span<OwnedHandle> results) {
  const std::string name = StockOperatorName(overload);
  if (stock_loop != nullptr) stock_loop->KeepGil();
  ++stock_depth;
  const AOTITorchError status =
      torch_call_dispatcher(name.c_str(), "", stack, TORCH_ABI_VERSION);
  --stock_depth;
  if (status != AOTI_TORCH_SUCCESS) {
    throw std::runtime_error("torch could not call " + name);
  }
  const auto tensors =
      torch::stable::detail::to<std::vector<std::optional<AtenTensorHandle>>>(
          stack[0]);
  if (stock_error) std::rethrow_exception(std::exchange(stock_error, nullptr));
  for (size_t i = 0; i < results.size(); ++i) {
    results[i].reset(tensors.at(i).value_or(nullptr));
  }
}

StockLoop::StockLoop() : outer_(std::exchange(stock_loop, this)) {}

StockLoop::~StockLoop() { stock_loop = outer_; }

void StockLoop::KeepGil() {
  if (!gil_) gil_.emplace();
}

}  // namespace treefold::torch_plugin
