#include "backend/golden/runner.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "backend/api/treefold.h"
#include "backend/golden/dense_tensor.h"
#include "backend/golden/digest.h"
#include "ops/catalog.h"

namespace treefold::golden {
namespace {

void Check(treefold_status status) {
  if (status != TREEFOLD_OK) throw std::runtime_error(treefold_last_error());
}

const Op& FindOp(std::string_view name) {
  const auto op = std::ranges::find(Catalog(), name, &Op::name);
  if (op != Catalog().end()) return *op;
  throw std::runtime_error("the catalog has no op " + std::string(name));
}

std::vector<DenseTensor> MakeOutputs(const Device& device, const Op& op,
                                     const treefold_call& call, bool wide) {
  std::vector<DenseTensor> outputs;
  for (int32_t i = 0; i < std::ssize(op.outputs); ++i) {
    treefold_output_spec spec;
    Check(treefold_infer_output(&call, i, &spec));
    const bool is_float =
        spec.dtype.code == kDLFloat || spec.dtype.code == kDLBfloat;
    const bool widens = wide && is_float && spec.dtype.bits == 16 &&
                        op.outputs[i].result != Result::kElements;
    outputs.emplace_back(device,
                         widens ? DLDataType{kDLFloat, 32, 1} : spec.dtype,
                         std::vector(spec.shape, spec.shape + spec.ndim));
  }
  return outputs;
}

std::vector<DLTensor> Views(std::span<DenseTensor> tensors) {
  std::vector<DLTensor> views(tensors.size());
  std::ranges::transform(tensors, views.begin(), &DenseTensor::View);
  return views;
}

// Returns its scratch, which a GPU uses until the outputs have been read.
Memory Start(const Device& device, const treefold_call& call) {
  treefold_resources resources = {
      .get_scratch = [](void* context, size_t /*bytes*/) { return context; },
      .stream = device.stream()};
  size_t bytes = 0;
  Check(treefold_scratch_bytes(&call, &resources, &bytes));
  Memory scratch = Allocate(device, bytes);
  resources.context = scratch.get();
  Check(treefold_run(&call, &resources));
  return scratch;
}

std::vector<Bits> Run(const Device& device, const Op& op,
                      const double* parameter, std::span<const Input> given,
                      const Reduction& reduction) {
  std::vector<DenseTensor> inputs;
  inputs.reserve(given.size());
  for (const Input& input : given) inputs.emplace_back(device, input);
  const std::vector<DLTensor> input_views = Views(inputs);
  treefold_call call = {
      .abi_version = TREEFOLD_ABI_VERSION,
      .op = static_cast<int32_t>(&op - Catalog().data()),
      .inputs = input_views.data(),
      .num_inputs = static_cast<int32_t>(inputs.size()),
      .axes = reduction.axes.data(),
      .num_axes = op.kind == Kind::kMap
                      ? 0
                      : static_cast<int32_t>(reduction.axes.size()),
      .parameter = parameter};
  std::vector<DenseTensor> outputs =
      MakeOutputs(device, op, call, reduction.wide);
  const std::vector<DLTensor> output_views = Views(outputs);
  call.outputs = output_views.data();
  call.num_outputs = static_cast<int32_t>(outputs.size());

  const Memory scratch = Start(device, call);
  std::vector<Bits> bits(outputs.size());
  std::ranges::transform(outputs, bits.begin(), &DenseTensor::Read);
  return bits;
}

}  // namespace

uint64_t DigestOn(const Device& device, const Vector& vector) {
  const Op& op = FindOp(vector.op);
  Signature signature = {.one_axis_or_all = op.one_axis_or_all,
                         .is_map = op.kind == Kind::kMap};
  for (const Op::Input& input : op.inputs) {
    signature.inputs.push_back(input.role);
  }
  const double* const parameter =
      vector.parameter.has_value() ? &*vector.parameter : nullptr;
  return DigestOf(
      Reductions(), vector.recipe, signature,
      [&](std::span<const Input> inputs, const Reduction& reduction) {
        return Run(device, op, parameter, inputs, reduction);
      });
}

}  // namespace treefold::golden
