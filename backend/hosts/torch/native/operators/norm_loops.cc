#include "backend/hosts/torch/native/operators/norm_loops.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/stock.h"

namespace treefold::torch_plugin {
namespace {

namespace nb = nanobind;

// Served, declined and counted as any other call of linalg.vector_norm is.
OwnedHandle Norm(const OwnedHandle& x, double order,
                 const std::optional<std::vector<int64_t>>& dims,
                 std::optional<int32_t> dtype) {
  static const Kernel kNorm = FindKernel("linalg_vector_norm");
  std::array stack = {Box(x), Box(order), Box(dims), /*keepdim=*/Box(false),
                      Box(dtype)};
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
  for (OwnedHandle& tensor : tensors) {
    tensor = Norm(tensor, order, std::nullopt, dtype);
  }
  std::optional<std::vector<AtenTensorHandle>> norms(std::in_place);
  for (OwnedHandle& norm : tensors) norms->push_back(norm.release());
  stack[0] = Box(norms);
}

// The elements of a CPU tensor in order, converted to `dtype`, which is T's.
template <class T>
std::vector<T> ElementsOf(const Tensor& x, DType dtype) {
  const OwnedHandle owner = Allocate(
      x.device, x.shape, DenseStrides(x.shape, Format::kContiguous), dtype);
  const Tensor copy = Tensor::ToWrite(owner.get());
  Copy(copy, x);
  const auto* first = static_cast<const T*>(copy.data);
  return {first, first + x.shape.Product()};
}

// The rows that the indices name, sorted and without repeats. Nothing if stock
// refuses the indices.
std::optional<std::vector<int64_t>> RowsNamed(const Tensor& indices,
                                              int64_t num_rows) {
  if (indices.dtype != kInt64 && indices.dtype != kInt32) return std::nullopt;
  std::vector rows = ElementsOf<int64_t>(indices, kInt64);
  for (int64_t& row : rows) row += row < 0 ? num_rows : 0;
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  if (!rows.empty() && (rows.front() < 0 || rows.back() >= num_rows)) {
    return std::nullopt;
  }
  return rows;
}

// In one call, on a copy of the rows.
OwnedHandle NormsOfRows(const Tensor& table, std::span<const int64_t> rows,
                        double order) {
  const OwnedHandle indices =
      Allocate(table.device, {std::ssize(rows)}, {1}, kInt64);
  std::ranges::copy(rows,
                    static_cast<int64_t*>(Tensor::ToWrite(indices.get()).data));
  const OwnedHandle copy =
      Aten("aten::index_select", "", table, /*dim=*/int64_t{0}, indices);
  return Norm(copy, order, std::vector<int64_t>{1}, std::nullopt);
}

void ScaleRow(const Tensor& table, int64_t row, double scale) {
  Tensor first_row = table;
  first_row.shape = {table.shape[1]};
  first_row.strides = {table.strides[1]};
  AtenTensorHandle factor = nullptr;
  RequireSuccess(aoti_torch_scalar_to_tensor_float64(scale, &factor));
  Aten("aten::mul_", "Tensor", Alias(first_row, row * table.strides[0]),
       OwnedHandle(factor));
}

void LimitNorms(const Tensor& table, std::span<const int64_t> rows,
                double max_norm, double order) {
  constexpr double kMargin = 1e-7;  // Stock's.
  const OwnedHandle result = NormsOfRows(table, rows, order);
  const std::vector norms =
      ElementsOf<double>(Tensor::ToRead(result.get()), kFloat64);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (norms[i] > max_norm) {
      ScaleRow(table, rows[i], max_norm / (norms[i] + kMargin));
    }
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

  // NormsOfRows copies the rows, so give it a few megabytes at a time.
  const size_t batch = 1 + (1 << 22) / std::max<int64_t>(table.shape[1], 1);
  for (size_t first = 0; first < rows->size(); first += batch) {
    LimitNorms(
        table,
        std::span(*rows).subspan(first, std::min(batch, rows->size() - first)),
        max_norm, order);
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
