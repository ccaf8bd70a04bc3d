#include "backend/hosts/torch/norm_loops.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "backend/hosts/torch/aten.h"
#include "backend/hosts/torch/loops.h"
#include "backend/hosts/torch/stock.h"

namespace treefold::torch_plugin {
namespace {

namespace nb = nanobind;

// Served, declined and counted as any other call of linalg.vector_norm is.
OwnedHandle Norm(const OwnedHandle& x, double order,
                 std::optional<int32_t> dtype) {
  static const Kernel kNorm = FindKernel("linalg_vector_norm");
  std::array stack = {Box(x), Box(order), /*dim=*/Box(std::nullopt),
                      /*keepdim=*/Box(false), Box(dtype)};
  kNorm.function(stack.data(), stack.size(), /*num_results=*/1);
  return Take(stack[0]);
}

bool IsEmpty(const OwnedHandle& tensor) {
  int64_t count = 0;
  aoti_torch_get_numel(tensor.get(), &count);
  return count == 0;
}

void ForeachNorm(StableIValue* stack, uint64_t /*num_arguments*/,
                 uint64_t /*num_results*/) {
  const auto handles = stable::to<std::vector<AtenTensorHandle>>(stack[0]);
  std::vector<OwnedHandle> tensors(handles.begin(), handles.end());
  const auto order = stable::to<double>(stack[1]);
  const auto dtype = stable::to<std::optional<int32_t>>(stack[2]);
  stack[0] = Box(std::nullopt);
  if (order == std::numeric_limits<double>::infinity() &&
      std::ranges::any_of(tensors, IsEmpty)) {
    return;
  }
  StockLoop loop;
  for (OwnedHandle& tensor : tensors) tensor = Norm(tensor, order, dtype);
  std::optional<std::vector<AtenTensorHandle>> norms(std::in_place);
  for (OwnedHandle& norm : tensors) norms->push_back(norm.release());
  stack[0] = Box(norms);
}

// In order, and each once. Nothing if one is out of range, or is no index.
std::optional<std::vector<int64_t>> RowsNamed(const Tensor& indices,
                                              int64_t num_rows) {
  std::vector<int64_t> rows;
  const auto add = [&](int64_t row) {
    rows.push_back(row < 0 ? row + num_rows : row);
  };
  if (indices.dtype == kInt64) {
    ForEachInOrder(indices.shape, add, As<int64_t>(indices));
  } else if (indices.dtype == kInt32) {
    ForEachInOrder(indices.shape, add, As<int32_t>(indices));
  } else {
    return std::nullopt;
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  if (!rows.empty() && (rows.front() < 0 || rows.back() >= num_rows)) {
    return std::nullopt;
  }
  return rows;
}

void LimitNorm(const OwnedHandle& row, double max_norm, double order) {
  constexpr double kMargin = 1e-7;  // Stock's.
  const OwnedHandle result = Norm(row, order, std::nullopt);
  const Tensor view = Tensor::ToRead(result.get());
  const double norm = VisitFloat(view.dtype, [&]<class T>(T) {
    return static_cast<double>(*As<T>(view).data);
  });
  if (norm > max_norm) {
    AtenTensorHandle scale = nullptr;
    RequireSuccess(aoti_torch_scalar_to_tensor_float64(
        max_norm / (norm + kMargin), &scale));
    Aten("aten::mul_", "Tensor", row, OwnedHandle(scale));
  }
}

void EmbeddingRenorm(StableIValue* stack, uint64_t /*num_arguments*/,
                     uint64_t /*num_results*/) {
  OwnedHandle weight = Take(stack[0]);
  const OwnedHandle indices = Take(stack[1]);
  const auto max_norm = stable::to<double>(stack[2]);
  const auto order = stable::to<double>(stack[3]);
  stack[0] = Box(std::nullopt);
  const Tensor table = Tensor::ToRead(weight.get());
  const Tensor named = Tensor::ToRead(indices.get());
  if (table.rank() != 2 || table.dtype.is_integral() || named.obstacle) return;
  const auto rows = RowsNamed(named, table.shape[0]);
  if (!rows) return;

  Tensor first_row = table;
  first_row.shape = {table.shape[1]};
  first_row.strides = {table.strides[1]};
  StockLoop loop;
  for (const int64_t row : *rows) {
    LimitNorm(Alias(first_row, row * table.strides[0]), max_norm, order);
  }
  stack[0] = Box(std::optional(weight.release()));
}

}  // namespace

BoxedFunction FindNormLoop(const std::string& name) {
  static const std::map<std::string, BoxedFunction> kLoops = {
      {"foreach_norm", ForeachNorm}, {"embedding_renorm_", EmbeddingRenorm}};
  return kLoops.at(name);
}

nb::object LoopKernel(nb::callable ours, nb::callable stock) {
  return nb::cpp_function([ours = std::move(ours), stock = std::move(stock)](
                              const nb::args& args, const nb::kwargs& kwargs) {
    const nb::object result = ours(*args, **kwargs);
    return result.is_none() ? stock(*args, **kwargs) : result;
  });
}

}  // namespace treefold::torch_plugin
