#include "backend/python/native/call.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include "backend/python/native/dtypes.h"
#include "backend/python/native/errors.h"
#include "backend/python/native/gil.h"
#include "backend/python/native/vector_pairs.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

// Smaller inputs take microseconds; winning the GIL back can take milliseconds.
constexpr uint64_t kElementsWorthReleasingGil = 1 << 14;

int64_t AxisOf(nb::handle axis) {
  if (PyBool_Check(axis.ptr())) {
    throw nb::type_error("an axis cannot be a bool");
  }
  // A huge integer is clamped, and so is out of range like any other.
  const int64_t value = PyNumber_AsSsize_t(axis.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

double NumberOf(nb::handle number) {
  const double value = PyFloat_AsDouble(number.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

uint64_t NumElements(const DLTensor& tensor) {
  return std::accumulate(tensor.shape, tensor.shape + tensor.ndim, uint64_t{1},
                         std::multiplies<uint64_t>());
}

}  // namespace

Call::Call(const Op& op, std::span<const Tensor* const> inputs,
           const Options& options)
    : call_{.abi_version = TREEFOLD_ABI_VERSION,
            .op = op.id,
            .inputs = inputs_.data(),
            .num_inputs = static_cast<int32_t>(inputs.size()),
            .axes = axes_.data(),
            .keepdims = options.keepdims ? 1 : 0,
            .dtype = options.dtype} {
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs_.at(i) = inputs[i] == nullptr ? DLTensor{.ndim = TREEFOLD_ABSENT}
                                         : inputs[i]->view;
  }
  ReadAxes(op, options.axis);
  if (op.pairs_vectors) {
    PairVectors(inputs_[0], inputs_[1], AxisOf(options.axis), broadcast_);
    inputs_[0] = broadcast_.view;
  }
  if (IsInteger(inputs_[0].dtype)) {
    call_.op = op.id_for_integers;
    if (op.reads_integers_as_floats && call_.dtype.bits == 0) {
      call_.dtype = kFloat64;
    }
  }
  if (!options.parameter.is_none()) {
    parameter_ = NumberOf(options.parameter);
    call_.parameter = &parameter_;
  }
}

void Call::ReadAxes(const Op& op, nb::handle axis) {
  if (axis.is_none()) {
    call_.num_axes = TREEFOLD_ALL_AXES;
  } else if (!nb::isinstance<nb::tuple>(axis)) {
    call_.num_axes = 1;
    axes_[0] = AxisOf(axis);
  } else if (op.takes_one_axis) {
    nb::raise_type_error("%s takes one axis or None, not a tuple",
                         op.info.name);
  } else {
    const auto axes = nb::borrow<nb::tuple>(axis);
    call_.num_axes = static_cast<int32_t>(std::min(axes.size(), axes_.size()));
    for (int32_t i = 0; i < call_.num_axes; ++i) axes_[i] = AxisOf(axes[i]);
  }
}

bool Call::OnCuda() const {
  const DLDeviceType type = call_.inputs->device.device_type;
  return type == kDLCUDA || type == kDLCUDAManaged;
}

treefold_shard_sizes Call::InferShard() const {
  treefold_shard_sizes sizes;
  Check(treefold_infer_shard(&call_, &sizes));
  return sizes;
}

size_t Call::ScratchBytes(std::span<const DLTensor> outputs) const {
  const treefold_call call = WithOutputs(outputs);
  size_t bytes = 0;
  Check(treefold_scratch_bytes(&call, nullptr, &bytes));
  return bytes;
}

bool Call::Run(std::span<const DLTensor> outputs,
               const treefold_resources* resources) const {
  const treefold_call call = WithOutputs(outputs);
  std::optional<ReleasedGil> released;
  if (NumElements(*call.inputs) >= kElementsWorthReleasingGil) {
    released.emplace();
  }
  const treefold_status status = treefold_run(&call, resources);
  released.reset();
  if (status == TREEFOLD_OVERLAP) return false;
  Check(status);
  return true;
}

treefold_call Call::WithOutputs(std::span<const DLTensor> outputs) const {
  treefold_call call = call_;
  call.outputs = outputs.data();
  call.num_outputs = static_cast<int32_t>(outputs.size());
  return call;
}

}  // namespace treefold::python
