// treefold._jax_plugin, which treefold/jax drives.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/api/treefold.h"
#include "backend/hosts/jax/native/dtypes.h"
#include "backend/hosts/jax/native/handlers.h"

namespace treefold::jax_plugin {
namespace {

namespace nb = nanobind;

// A dtype's name, and a shape.
using ArrayType = std::pair<std::string, std::vector<int64_t>>;

DLDataType DTypeNamed(const std::string& name) {
  const DType* const dtype = FindDType(&DType::name, name);
  if (dtype == nullptr) {
    throw nb::type_error(("dtype " + name + " is not supported").c_str());
  }
  return dtype->dlpack;
}

std::string NameOf(DLDataType dtype) {
  const auto key = [](const DType& row) {
    return std::pair(row.dlpack.code, row.dlpack.bits);
  };
  return std::string(FindDType(key, std::pair(dtype.code, dtype.bits))->name);
}

DLTensor WithoutData(ArrayType& type) {
  auto& [dtype, shape] = type;
  return {.device = {kDLCPU, 0},
          .ndim = static_cast<int32_t>(shape.size()),
          .dtype = DTypeNamed(dtype),
          .shape = shape.data()};
}

// Lets a call be checked while it is traced, long before it runs.
std::pair<std::string, int32_t> InferOutput(
    const char* op, std::vector<std::optional<ArrayType>> types,
    const std::vector<int64_t>& axes, std::optional<double> parameter,
    const std::optional<std::string>& dtype, int32_t output) {
  std::vector<DLTensor> inputs(types.size(), {.ndim = TREEFOLD_ABSENT});
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i]) inputs[i] = WithoutData(*types[i]);
  }
  const treefold_call call = {
      .abi_version = TREEFOLD_ABI_VERSION,
      .op = treefold_find_op(op),
      .inputs = inputs.data(),
      .num_inputs = static_cast<int32_t>(inputs.size()),
      .axes = axes.data(),
      .num_axes = static_cast<int32_t>(axes.size()),
      .dtype = dtype ? DTypeNamed(*dtype) : DLDataType{},
      .parameter = parameter ? &*parameter : nullptr};
  treefold_output_spec spec;
  switch (treefold_infer_output(&call, output, &spec)) {
    case TREEFOLD_OK:
      return {NameOf(spec.dtype), spec.ndim};
    case TREEFOLD_UNSUPPORTED:
      throw nb::type_error(treefold_last_error());
    default:
      throw nb::value_error(treefold_last_error());
  }
}

nb::capsule Capsule(XLA_FFI_Handler* handler) {
  return nb::capsule(reinterpret_cast<void*>(handler));
}

}  // namespace

NB_MODULE(_jax_plugin, module) {
  module.attr("cpu_handler") = Capsule(CpuHandler());
  module.attr("cuda_handler") = Capsule(CudaHandler());
  module.def("infer_output", InferOutput, nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg().none(), nb::arg());
  module.def("count_declined", [](const char* op, const char* reason) {
    treefold_count_declined(op, reason);
  });
}

}  // namespace treefold::jax_plugin
