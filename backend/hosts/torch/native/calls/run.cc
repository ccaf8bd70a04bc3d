#include "backend/hosts/torch/native/calls/run.h"

#include <bit>
#include <cstdint>
#include <vector>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/calls/resources.h"

namespace treefold::torch_plugin {
namespace {

const int32_t kAdd = treefold_find_op("add");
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
  Ints axes;
  for (uint64_t bits = reduction.axes.bits; bits != 0; bits &= bits - 1) {
    axes.push_back(std::countr_zero(bits));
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

const treefold_signature& SignatureOf(int32_t op) {
  static const auto& signatures = *[] {
    auto* all = new std::vector<treefold_signature>(treefold_num_ops());
    for (int32_t id = 0; treefold_signature& signature : *all) {
      treefold_describe_signature(id++, &signature);
    }
    return all;
  }();
  return signatures.at(op);
}

treefold_status TryToRun(const Map& map,
                         std::initializer_list<const Tensor*> outputs) {
  const treefold_signature& signature = SignatureOf(map.op);
  std::array<treefold_attribute, std::tuple_size_v<decltype(map.attributes)>>
      attributes;
  for (int i = 0; i < signature.num_attributes; ++i) {
    treefold_attribute& attribute = attributes.at(i) = signature.attributes[i];
    if (attribute.type == TREEFOLD_REAL) {
      attribute.value.real = map.attributes[i];
    } else {
      attribute.value.integer = static_cast<int64_t>(map.attributes[i]);
    }
  }
  std::array<DLTensor, std::tuple_size_v<decltype(map.inputs)>> read;
  std::array<DLTensor, kMaxResults> written;
  return RunWithResources({.abi_version = TREEFOLD_ABI_VERSION,
                           .op = map.op,
                           .inputs = read.data(),
                           .num_inputs = ToDLPack(map.inputs, read.data()),
                           .outputs = written.data(),
                           .num_outputs = ToDLPack(outputs, written.data()),
                           .dtype = (*outputs.begin())->dtype.ToDLPack(),
                           .attributes = attributes.data(),
                           .num_attributes = signature.num_attributes});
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
  call.DeclineUnless(!out.is_expanded(), "out is expanded");
  return out;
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

Ints BroadcastShape(std::span<const Tensor* const> inputs) {
  Tensor whole = {.dtype = kFloat32, .device = {kDLCPU, 0}};
  for (const Tensor* input : inputs) {
    if (input->rank() == 0 || input->shape == whole.shape) {
      continue;
    }
    if (whole.rank() == 0) {
      whole.shape = input->shape;
      continue;
    }
    // Ask for the shape of their sum. No data, strides or device matter to it.
    std::array<DLTensor, 2> terms;
    ToDLPack(std::array<const Tensor*, 2>{&whole, input}, terms.data());
    terms[0].strides = terms[1].strides = nullptr;
    terms[1].device = whole.device;
    terms[1].dtype = terms[0].dtype;
    const treefold_call sum = {.abi_version = TREEFOLD_ABI_VERSION,
                               .op = kAdd,
                               .inputs = terms.data(),
                               .num_inputs = 2};
    treefold_output_spec spec;
    Require(treefold_infer_output(&sum, 0, &spec) == TREEFOLD_OK,
            "the shapes do not broadcast");
    whole.shape = Ints(std::span(spec.shape, spec.ndim));
  }
  return whole.shape;
}

Reduction Conversion(const Tensor& x, DType dtype) {
  return {.op = kSum, .inputs = {&x}, .dtype = dtype};
}

void Run(Call& call, const Reduction& reduction,
         std::initializer_list<const Tensor*> outputs) {
  if (!call.is_declined()) DeclineUnlessOk(call, TryToRun(reduction, outputs));
}

void RunMap(Call& call, const Map& map,
            std::initializer_list<const Tensor*> outputs) {
  if (!call.is_declined()) DeclineUnlessOk(call, TryToRun(map, outputs));
}

bool RunUnlessOverlapping(Call& call, const Map& map, const Tensor& out) {
  const treefold_status status = TryToRun(map, {&out});
  if (status == TREEFOLD_OVERLAP) return false;
  DeclineUnlessOk(call, status);
  return true;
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
