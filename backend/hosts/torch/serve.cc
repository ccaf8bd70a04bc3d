#include "backend/hosts/torch/serve.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/resources.h"

namespace treefold::torch_plugin {
namespace {

constexpr Refusal kNoMemory = "torch could not allocate or copy a tensor";

Refusal RefusalOf(treefold_status status) {
  return status == TREEFOLD_OK ? nullptr : treefold_last_error();
}

int32_t NumAxes(const Arguments& arguments, int32_t rank) {
  // torch lets 0 and -1 name the axis that a 0-d tensor does not have.
  const bool names_missing_axis =
      rank == 0 && arguments.num_dims == 1 &&
      (arguments.dims[0] == 0 || arguments.dims[0] == -1);
  return arguments.num_dims == 0 || names_missing_axis ? TREEFOLD_ALL_AXES
                                                       : arguments.num_dims;
}

// The dtype that torch converts the input to, and returns values in.
DLDataType ValueDType(const Arguments& arguments, DLDataType input) {
  if (arguments.dtype.has_value()) return *arguments.dtype;
  if (arguments.half_to_float) return kFloat32;
  const bool is_float = input.code == kDLFloat || input.code == kDLBfloat;
  if (arguments.takes_dtype && arguments.outs[0] != nullptr && is_float) {
    return DTypeOf(arguments.outs[0]);
  }
  return input;
}

// Whether the kernels do this conversion as they read.
bool WidensInKernel(const Arguments& arguments, DLDataType from,
                    DLDataType to) {
  return arguments.takes_dtype && Equal(to, kFloat32) &&
         (Equal(from, kFloat16) || Equal(from, kBfloat16));
}

Refusal CheckConventions(const Override& row, const Arguments& arguments,
                         const DLTensor& input) {
  if (arguments.half_to_float &&
      (input.device.device_type != kDLCUDA || !Equal(input.dtype, kFloat16))) {
    return "half_to_float is for float16 on CUDA";
  }
  if (row.empty_dims_need_keepdim && arguments.num_dims == 0 &&
      !arguments.keepdim && input.ndim > 0 && !IsEmpty(ShapeOf(input))) {
    return "dim is empty";
  }
  return nullptr;
}

Refusal CheckOut(const DLTensor& out, const treefold_output_spec& spec,
                 DLDevice device) {
  if (!Equal(out.dtype, spec.dtype)) return "out has another dtype";
  if (out.device.device_type != device.device_type ||
      out.device.device_id != device.device_id) {
    return "out is on another device";
  }
  for (int32_t axis = 0; axis < out.ndim; ++axis) {
    if (out.shape[axis] > 1 && out.strides[axis] == 0) return "out is expanded";
  }
  return nullptr;
}

// One call, from its checks to its results.
class Job {
 public:
  Job(int32_t op, const Arguments& arguments, std::span<OwnedTensor> results)
      : arguments_(arguments),
        results_(results),
        input_(ViewToRead(arguments.self)),
        call_{.abi_version = TREEFOLD_ABI_VERSION,
              .op = op,
              .inputs = &input_,
              .num_inputs = 1,
              .num_outputs = static_cast<int32_t>(results.size()),
              .axes = arguments.dims.data(),
              .num_axes = NumAxes(arguments, input_.ndim),
              .keepdims = arguments.keepdim ? 1 : 0} {
    call_.outputs = outputs_.data();
  }

  Refusal Serve(const Override& row) {
    if (Refusal why = CheckConventions(row, arguments_, input_)) return why;
    const DLDataType given = input_.dtype;
    input_.dtype = ValueDType(arguments_, given);
    if (Refusal why = InferOutputs()) return why;
    if (WidensInKernel(arguments_, given, input_.dtype)) input_.dtype = given;
    if (!Equal(given, input_.dtype) && !ConvertInput()) return kNoMemory;
    return arguments_.outs[0] == nullptr ? RunIntoResults() : RunIntoOuts();
  }

 private:
  Refusal InferOutputs() {
    for (int32_t i = 0; i < call_.num_outputs; ++i) {
      if (Refusal why =
              RefusalOf(treefold_infer_output(&call_, i, &specs_[i]))) {
        return why;
      }
      if (arguments_.outs[i] == nullptr) continue;
      outputs_[i] = ViewToWrite(arguments_.outs[i]);
      if (Refusal why = CheckOut(outputs_[i], specs_[i], input_.device)) {
        return why;
      }
    }
    return nullptr;
  }

  bool ConvertInput() {
    converted_ = Converted(arguments_.self, input_.dtype);
    if (converted_ == nullptr) return false;
    input_ = ViewToRead(converted_.get());
    return true;
  }

  Refusal RunIntoResults() {
    for (int32_t i = 0; i < call_.num_outputs; ++i) {
      results_[i] = Empty(ShapeOf(specs_[i]), specs_[i].dtype, input_.device);
      if (results_[i] == nullptr) return kNoMemory;
      outputs_[i] = ViewToWrite(results_[i].get());
    }
    return RefusalOf(RunOnTorchResources(call_));
  }

  // An `out` that must be resized, or that overlaps, is filled from a copy.
  Refusal RunIntoOuts() {
    if (OutsHaveTheirShapes()) {
      const treefold_status status = RunOnTorchResources(call_);
      if (status != TREEFOLD_OVERLAP) return RefusalOf(status);
    }
    if (Refusal why = RunIntoResults()) return why;
    for (int32_t i = 0; i < call_.num_outputs; ++i) {
      if (!ResizeAndCopy(arguments_.outs[i], results_[i].get())) {
        return kNoMemory;
      }
    }
    return nullptr;
  }

  bool OutsHaveTheirShapes() const {
    for (int32_t i = 0; i < call_.num_outputs; ++i) {
      if (!std::ranges::equal(ShapeOf(outputs_[i]), ShapeOf(specs_[i]))) {
        return false;
      }
    }
    return true;
  }

  const Arguments& arguments_;
  std::span<OwnedTensor> results_;
  DLTensor input_;
  OwnedTensor converted_;
  std::array<treefold_output_spec, kMaxOutputs> specs_;
  std::array<DLTensor, kMaxOutputs> outputs_;
  treefold_call call_;
};

}  // namespace

Refusal Serve(const Override& row, int32_t op, const Arguments& arguments,
              std::span<OwnedTensor> results) {
  return Job(op, arguments, results).Serve(row);
}

bool CountsMask(const Override& row, const Arguments& arguments) {
  return std::string_view(row.op) == "sum" && arguments.outs[0] == nullptr &&
         Equal(arguments.dtype.value_or(kInt64), kInt64) &&
         Equal(DTypeOf(arguments.self), kBool);
}

Refusal ServeCount(const Override& row, int32_t op, Arguments arguments,
                   std::span<OwnedTensor> results) {
  arguments.dtype = kFloat64;
  if (Refusal why = Serve(row, op, arguments, results)) return why;
  results[0] = Converted(results[0].get(), kInt64);
  return results[0] == nullptr ? kNoMemory : nullptr;
}

}  // namespace treefold::torch_plugin
