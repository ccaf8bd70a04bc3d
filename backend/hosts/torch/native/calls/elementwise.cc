#include "backend/hosts/torch/native/calls/elementwise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/tensors/promotion.h"

namespace treefold::torch_plugin {
namespace {

using Tensors = std::span<const Tensor* const>;

// Returns one that is on the call's device. Beside CUDA tensors, stock takes
// one 0-d CPU tensor: either of two, or the last of three.
const Tensor& OnCallsDevice(Tensors tensors) {
  const auto on_gpu = std::ranges::find(tensors, false, &Tensor::on_cpu);
  if (on_gpu == tensors.end()) return *tensors[0];
  for (const Tensor* const& tensor : tensors) {
    const bool may_be_number =
        tensors.size() == 2 || &tensor == &tensors.back();
    if (tensor->on_cpu() && tensor->rank() == 0 && may_be_number) continue;
    RequireSameDevice(**on_gpu, *tensor);
  }
  return **on_gpu;
}

// Stock raises an error for such a Scalar.
bool OverflowsFloat(double number) {
  return std::isfinite(number) &&
         std::abs(number) > std::numeric_limits<float>::max();
}

// Whether stock refuses to write a result of this shape to `out`.
bool IsRefused(const Call& call, const Tensor& out, Tensors tensors,
               const Ints& shape) {
  const bool is_resized = out.shape != shape;
  if (out.is_expanded() || (is_resized && call.form() == Form::kInPlace)) {
    return true;
  }
  return std::ranges::any_of(tensors, [&](const Tensor* input) {
    if (out.empty() || input->empty()) return false;
    const bool is_out = input->data == out.data && input->shape == out.shape &&
                        input->strides == out.strides;
    return is_out ? is_resized : Overlap(*input, out);
  });
}

}  // namespace

std::optional<DType> ServedDType(Typing typing, Tensors tensors) {
  const auto all = [&](const auto& holds) {
    return std::ranges::all_of(tensors, holds, &Tensor::dtype);
  };
  std::optional<DType> dtype = tensors[0]->dtype;
  if (!all([&](DType other) { return other == dtype; })) {
    if (typing == Typing::kSame) return std::nullopt;
    dtype = PromotedFloat(tensors);
    // A Python float comes as a 0-d float64 tensor, but promotes less.
    if (dtype == kFloat64 && tensors.size() == 2 &&
        (tensors[0]->rank() == 0 || tensors[1]->rank() == 0)) {
      dtype = ResultType(*tensors[0], *tensors[1]);
    }
  }
  if (typing == Typing::kToFloat && all(&DType::is_integral)) {
    dtype = DefaultFloat();
  }
  return dtype && dtype->is_narrow_float() ? dtype : std::nullopt;
}

void RunElementwise(Call& call, const Elementwise& elementwise) {
  const Map& map = elementwise.map;
  decltype(Map::inputs) storage = {};
  const auto is_tensor = [](const Tensor* x) {
    return x != nullptr && x->handle != nullptr;
  };
  const Tensors tensors(
      storage.begin(),
      std::ranges::copy_if(map.inputs, storage.begin(), is_tensor).out);

  const std::optional<DType> dtype =
      elementwise.dtype ? elementwise.dtype
                        : ServedDType(elementwise.typing, tensors);
  if (!dtype || std::ranges::any_of(map.attributes, OverflowsFloat)) {
    return call.PassToStock();
  }
  const Tensor& placed = OnCallsDevice(tensors);
  const Ints shape = BroadcastShape(tensors);

  const Tensor out = call.has_outs() ? call.out(0) : Tensor{};
  if (out) {
    const bool takes_result =
        elementwise.typing == Typing::kSame
            ? out.dtype == dtype
            : out.dtype.is_float() || out.dtype.code == kDLComplex;
    if (!takes_result) return call.PassToStock();
    if (out.obstacle != nullptr) return call.Decline(out.obstacle);
    RequireSameDevice(placed, out);
    if (out.dtype == dtype && out.shape == shape &&
        RunUnlessOverlapping(call, map, out)) {
      return;
    }
    if (IsRefused(call, out, tensors, shape)) return call.PassToStock();
  }
  const Tensor result =
      call.Result(0, placed, shape, *dtype,
                  elementwise.strides ? *elementwise.strides
                                      : PromotedStrides(tensors, shape));
  RunMap(call, map, {&result});
  if (out && !call.is_declined()) ResizeAndCopy(out, result);
}

}  // namespace treefold::torch_plugin
