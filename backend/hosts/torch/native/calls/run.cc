#include "backend/hosts/torch/native/calls/run.h"

#include <cstdint>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/calls/resources.h"

namespace treefold::torch_plugin {
namespace {

const int32_t kSum = treefold_find_op("sum");

// Returns how many there are, up to the last that is present.
int32_t ToDLPack(const auto& tensors, DLTensor* views) {
  int32_t count = 0;
  for (int32_t i = 0; const Tensor* tensor : tensors) {
    DLTensor& view = views[i++];
    view.ndim = TREEFOLD_ABSENT;
    if (tensor == nullptr || !*tensor) continue;
    view = {.data = tensor->data,
            .device = tensor->device,
            .ndim = tensor->rank(),
            .dtype = tensor->dtype.ToDLPack(),
            .shape = const_cast<int64_t*>(tensor->shape.begin()),
            .strides = const_cast<int64_t*>(tensor->strides.begin())};
    count = i;
  }
  return count;
}

treefold_status TryToRun(const Reduction& reduction,
                         std::initializer_list<const Tensor*> outputs) {
  const Tensor& x = *reduction.inputs[0];
  Ints axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduction.axes.contains(axis)) axes.push_back(axis);
  }
  std::array<DLTensor, std::tuple_size_v<decltype(reduction.inputs)>> read;
  std::array<DLTensor, kMaxResults> written;
  const treefold_call call = {
      .abi_version = TREEFOLD_ABI_VERSION,
      .op = reduction.op,
      .inputs = read.data(),
      .num_inputs = ToDLPack(reduction.inputs, read.data()),
      .outputs = written.data(),
      .num_outputs = ToDLPack(outputs, written.data()),
      .axes = axes.begin(),
      .num_axes = axes.size(),
      .keepdims = reduction.keepdim ? 1 : 0,
      .dtype = reduction.dtype ? reduction.dtype->ToDLPack() : DLDataType{},
      .parameter = reduction.parameter ? &*reduction.parameter : nullptr};
  return RunWithResources(call);
}

void DeclineUnlessOk(Call& call, treefold_status status) {
  if (status != TREEFOLD_OK) call.Decline(treefold_last_error());
}

Tensor CheckedOut(Call& call, int number, const Tensor& x, DType dtype) {
  if (number >= call.num_results()) return {};
  Tensor out = call.out(number);
  call.DeclineUnless(out.obstacle == nullptr, out.obstacle);
  call.DeclineUnless(out.dtype == dtype, "out has another dtype");
  if (call.is_declined()) return {};
  RequireSameDevice(x, out);
  for (int axis = 0; axis < out.rank(); ++axis) {
    call.DeclineUnless(out.shape[axis] <= 1 || out.strides[axis] != 0,
                       "out is expanded");
  }
  return out;
}

// As far as torch tells: only of contiguous tensors.
bool Overlap(const Tensor& a, const Tensor& b) {
  const auto starts_in = [](const Tensor& inner, const Tensor& outer) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(inner.data) -
                             reinterpret_cast<uintptr_t>(outer.data);
    return std::cmp_less(offset, outer.shape.Product() * outer.dtype.bits / 8);
  };
  return a.is_contiguous() && b.is_contiguous() &&
         (starts_in(a, b) || starts_in(b, a));
}

void RunIntoNew(Call& call, const Reduction& reduction, const Ints& shape,
                std::array<DType, 2> dtypes) {
  const Tensor& x = *reduction.inputs[0];
  const Tensor first = call.Result(0, x, shape, dtypes[0]);
  if (call.num_results() == 1) return Run(call, reduction, {&first});
  const Tensor second = call.Result(1, x, shape, dtypes[1]);
  Run(call, reduction, {&first, &second});
}

}  // namespace

Reduction Conversion(const Tensor& x, DType dtype) {
  return {.op = kSum, .inputs = {&x}, .dtype = dtype};
}

void Run(Call& call, const Reduction& reduction,
         std::initializer_list<const Tensor*> outputs) {
  if (!call.is_declined()) DeclineUnlessOk(call, TryToRun(reduction, outputs));
}

void RunIntoResults(Call& call, const Reduction& reduction, const Ints& shape,
                    std::array<DType, 2> dtypes) {
  if (!call.has_outs()) return RunIntoNew(call, reduction, shape, dtypes);
  const Tensor& x = *reduction.inputs[0];
  const Tensor first = CheckedOut(call, 0, x, dtypes[0]);
  const Tensor second = CheckedOut(call, 1, x, dtypes[1]);
  if (call.is_declined()) return;
  if (second && Overlap(first, second)) return call.PassToStock();
  if (first.shape == shape && (!second || second.shape == shape)) {
    const treefold_status status = TryToRun(reduction, {&first, &second});
    if (status != TREEFOLD_OVERLAP) return DeclineUnlessOk(call, status);
  }
  // An `out` that must be resized, or that overlaps, is filled from a copy.
  RunIntoNew(call, reduction, shape, dtypes);
  if (call.is_declined()) return;
  ResizeAndCopy(first, Tensor::ToRead(call.results()[0].get()));
  if (second) ResizeAndCopy(second, Tensor::ToRead(call.results()[1].get()));
}

}  // namespace treefold::torch_plugin
