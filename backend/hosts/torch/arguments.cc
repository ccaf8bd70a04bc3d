#include "backend/hosts/torch/arguments.h"

#include <torch/csrc/stable/library.h>

#include <algorithm>
#include <cstddef>

#include "backend/hosts/torch/tensors.h"

namespace treefold::torch_plugin {
namespace {

using enum Parameter;
namespace stable = torch::stable::detail;

// Such a value is null, or points to the real one.
bool IsOptional(Parameter parameter) {
  return parameter == kOptionalDim || parameter == kOptionalDims ||
         parameter == kDType;
}

const StableIValue* Unwrap(Parameter parameter, const StableIValue& value) {
  return IsOptional(parameter) ? stable::to<StableIValue*>(value) : &value;
}

void ReadDims(StableListHandle list, Arguments& arguments) {
  size_t size = 0;
  torch_list_size(list, &size);
  size = std::min(size, arguments.dims.size());
  for (size_t i = 0; i < size; ++i) {
    StableIValue item = 0;
    torch_list_get_item(list, i, &item);
    arguments.dims[i] = stable::to<int64_t>(item);
  }
  arguments.num_dims = static_cast<int32_t>(size);
}

void Read(Parameter parameter, StableIValue value, Arguments& arguments) {
  switch (parameter) {
    case kDim:
    case kOptionalDim:
      arguments.dims[0] = stable::to<int64_t>(value);
      arguments.num_dims = 1;
      break;
    case kDims:
    case kOptionalDims:
      ReadDims(stable::to<StableListHandle>(value), arguments);
      break;
    case kKeepdim:
      arguments.keepdim = stable::to<bool>(value);
      break;
    case kDType:
      arguments.dtype = ToDLPack(stable::to<int32_t>(value));
      break;
    case kHalfToFloat:
      arguments.half_to_float = stable::to<bool>(value);
      break;
  }
}

}  // namespace

Arguments::Arguments(const Override& row, std::span<const StableIValue> stack)
    : self(stable::to<AtenTensorHandle>(stack[0])) {
  for (size_t i = 0; i < row.parameters.size(); ++i) {
    const Parameter parameter = row.parameters[i];
    takes_dtype |= parameter == kDType;
    if (const StableIValue* value = Unwrap(parameter, stack[1 + i])) {
      Read(parameter, *value, *this);
    }
  }
  std::ranges::transform(OutsOn(row, stack), outs.begin(),
                         stable::to<AtenTensorHandle>);
}

void ReleaseInputs(const Override& row, std::span<const StableIValue> stack) {
  TensorDeleter()(stable::to<AtenTensorHandle>(stack[0]));
  for (size_t i = 0; i < row.parameters.size(); ++i) {
    const Parameter parameter = row.parameters[i];
    const StableIValue* value = Unwrap(parameter, stack[1 + i]);
    if (value == nullptr) continue;
    if (parameter == kDims || parameter == kOptionalDims) {
      torch_delete_list(stable::to<StableListHandle>(*value));
    }
    if (IsOptional(parameter)) delete value;
  }
}

}  // namespace treefold::torch_plugin
