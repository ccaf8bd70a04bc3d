#include "backend/python/native/call.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "backend/python/native/dtypes.h"
#include "backend/python/native/errors.h"
#include "backend/python/native/gil.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

// Smaller arrays take microseconds; winning the GIL back can take milliseconds.
constexpr uint64_t kElementsWorthReleasingGil = 1 << 14;

bool IsLarge(const DLTensor& tensor) {
  return tensor.ndim > 0 &&
         std::accumulate(tensor.shape, tensor.shape + tensor.ndim, uint64_t{1},
                         std::multiplies<uint64_t>()) >=
             kElementsWorthReleasingGil;
}

// Checking a default, and looking up its name, would show in a tiny call.
bool IsDefault(const treefold_attribute& attribute, PyObject* value) {
  return attribute.type == TREEFOLD_REAL && PyFloat_CheckExact(value) &&
         std::bit_cast<uint64_t>(PyFloat_AsDouble(value)) ==
             std::bit_cast<uint64_t>(attribute.value.real);
}

bool IsOnCuda(const DLTensor& tensor) {
  const DLDeviceType type = tensor.device.device_type;
  return type == kDLCUDA || type == kDLCUDAManaged;
}

}  // namespace

int64_t AxisOf(nb::handle axis) {
  if (PyBool_Check(axis.ptr())) {
    throw nb::type_error("an axis cannot be a bool");
  }
  // A huge integer is clamped, and so is out of range like any other.
  const int64_t value = PyNumber_AsSsize_t(axis.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

Call::Call(const Op& op, Library library, std::span<const DLTensor> inputs,
           const Options& options)
    : call_{.abi_version = TREEFOLD_ABI_VERSION,
            .op = op.id,
            .inputs = inputs_.data(),
            .num_inputs = static_cast<int32_t>(inputs.size()),
            .axes = axes_.data(),
            .keepdims = options.keepdims ? 1 : 0,
            .dtype = options.dtype,
            .attributes = attributes_.data()},
      library_(std::move(library)) {
  if (inputs.empty() || call_.num_inputs > op.info.num_inputs ||
      std::ssize(options.attributes) > op.signature.num_attributes) {
    nb::raise_type_error("wrong number of arguments for %s", op.info.name);
  }
  std::ranges::copy(inputs, inputs_.begin());
  for (int32_t i = 0; i < std::ssize(options.attributes); ++i) {
    if (!IsDefault(op.signature.attributes[i], options.attributes[i])) {
      attributes_[call_.num_attributes++] =
          op.ReadAttribute(i, options.attributes[i]);
    }
  }
  ReadAxes(options.axis);
  if (IsInteger(inputs_[0].dtype)) {
    call_.op = op.id_for_integers;
    if (op.reads_integers_as_floats && call_.dtype.bits == 0) {
      call_.dtype = kFloat64;
    }
  }
}

void Call::ReadAxes(nb::handle axis) {
  if (axis.is_none()) {
    call_.num_axes = TREEFOLD_ALL_AXES;
  } else if (!nb::isinstance<nb::tuple>(axis)) {
    call_.num_axes = 1;
    axes_[0] = AxisOf(axis);
  } else {
    const auto axes = nb::borrow<nb::tuple>(axis);
    call_.num_axes = static_cast<int32_t>(std::min(axes.size(), axes_.size()));
    for (int32_t i = 0; i < call_.num_axes; ++i) axes_[i] = AxisOf(axes[i]);
  }
}

treefold_status Call::Compute(std::span<nb::object> outputs) const {
  std::array<treefold_output_spec, TREEFOLD_MAX_ARGUMENTS> specs;
  std::array<DLTensor, TREEFOLD_MAX_ARGUMENTS> views;
  for (int32_t i = 0; i < std::ssize(outputs); ++i) {
    const treefold_status status = InferOutput(i, specs.at(i));
    if (status != TREEFOLD_OK) return status;
    outputs[i] = library_.NewArray(specs[i], views[i]);
  }
  return Write({views.data(), outputs.size()});
}

treefold_status Call::Write(std::span<const DLTensor> outputs) const {
  treefold_call call = call_;
  call.outputs = outputs.data();
  call.num_outputs = static_cast<int32_t>(outputs.size());
  const std::span inputs(call.inputs, call.num_inputs);
  const auto run = [&](const treefold_resources* resources) {
    std::optional<ReleasedGil> released;
    if (std::ranges::any_of(inputs, IsLarge) ||
        std::ranges::any_of(outputs, IsLarge)) {
      released.emplace();
    }
    return treefold_run(&call, resources);
  };
  if (std::ranges::none_of(inputs, IsOnCuda)) return run(nullptr);
  size_t bytes = 0;
  const treefold_status status = treefold_scratch_bytes(&call, nullptr, &bytes);
  return status == TREEFOLD_OK ? library_.Launch(bytes, run) : status;
}

treefold_shard_sizes Call::InferShard() const {
  treefold_shard_sizes sizes;
  Check(treefold_infer_shard(&call_, &sizes));
  return sizes;
}

}  // namespace treefold::python
