#include "backend/python/native/call.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include "backend/python/native/errors.h"
#include "backend/python/native/gil.h"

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

uint64_t NumElements(const DLTensor& tensor) {
  return std::accumulate(tensor.shape, tensor.shape + tensor.ndim, uint64_t{1},
                         std::multiplies<uint64_t>());
}

}  // namespace

Call::Call(int32_t op, const DLTensor& input, nb::handle axis, bool keepdims)
    : call_{.abi_version = TREEFOLD_ABI_VERSION,
            .op = op,
            .inputs = &input,
            .num_inputs = 1,
            .keepdims = keepdims ? 1 : 0} {
  call_.axes = axes_.data();
  if (axis.is_none()) {
    call_.num_axes = TREEFOLD_ALL_AXES;
  } else if (nb::isinstance<nb::tuple>(axis)) {
    const auto axes = nb::borrow<nb::tuple>(axis);
    call_.num_axes = static_cast<int32_t>(std::min(axes.size(), axes_.size()));
    for (int32_t i = 0; i < call_.num_axes; ++i) axes_[i] = AxisOf(axes[i]);
  } else {
    call_.num_axes = 1;
    axes_[0] = AxisOf(axis);
  }
}

bool Call::OnCuda() const {
  const DLDeviceType type = call_.inputs->device.device_type;
  return type == kDLCUDA || type == kDLCUDAManaged;
}

void Call::InferOutput(int32_t output, treefold_output_spec& spec) const {
  Check(treefold_infer_output(&call_, output, &spec));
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
