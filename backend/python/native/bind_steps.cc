#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "backend/api/treefold.h"
#include "backend/python/native/bindings.h"
#include "backend/python/native/call.h"
#include "backend/python/native/dtypes.h"
#include "backend/python/native/errors.h"
#include "backend/python/native/numpy_arrays.h"
#include "backend/python/native/op.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

using Tensors = std::vector<const Tensor*>;

Tensor* FromArray(nb::handle array) {
  auto tensor = std::make_unique<Tensor>();
  return ViewArray(array, *tensor) ? tensor.release() : nullptr;
}

// The capsule is only borrowed, so it frees the tensor itself in the end.
Tensor* FromCapsule(const nb::capsule& capsule) {
  auto tensor = std::make_unique<Tensor>();
  tensor->view =
      static_cast<const DLManagedTensor*>(capsule.data("dltensor"))->dl_tensor;
  tensor->owner = capsule;
  return tensor.release();
}

void SetStrides(Tensor& tensor, const std::vector<int64_t>& strides) {
  if (std::ssize(strides) != tensor.view.ndim ||
      strides.size() > tensor.strides.size()) {
    throw nb::value_error("there must be one stride for each axis");
  }
  std::ranges::copy(strides, tensor.strides.begin());
  tensor.view.strides = tensor.strides.data();
}

std::vector<DLTensor> Views(const Tensors& tensors) {
  std::vector<DLTensor> views;
  views.reserve(tensors.size());
  for (const Tensor* tensor : tensors) views.push_back(tensor->view);
  return views;
}

DLDataType TypeNamed(std::string_view name) {
  const auto* const found = std::ranges::find(kDTypes, name, &NamedDType::name);
  if (found != kDTypes.end()) return found->type;
  Raise(TREEFOLD_UNSUPPORTED,
        nb::str("dtype {} is not supported").format(name));
}

std::string_view NameOf(DLDataType type) {
  return std::ranges::find_if(kDTypes,
                              [&](const NamedDType& known) {
                                return known.type.code == type.code &&
                                       known.type.bits == type.bits;
                              })
      ->name;
}

void MakeCall(Call* self, const Op& op, const Tensors& inputs, nb::handle axis,
              std::optional<std::string_view> dtype, bool keepdims,
              nb::handle parameter) {
  new (self) Call(op, inputs,
                  {axis, dtype.has_value() ? TypeNamed(*dtype) : DLDataType{},
                   keepdims, parameter});
}

nb::tuple InferOutput(const Call& call, int32_t output) {
  treefold_output_spec spec;
  Check(call.InferOutput(output, spec));
  const std::vector<int64_t> shape(spec.shape, spec.shape + spec.ndim);
  return nb::make_tuple(nb::tuple(nb::cast(shape)), NameOf(spec.dtype));
}

bool RunOnStream(const Call& call, const Tensors& outputs, uintptr_t stream,
                 const Tensor* scratch) {
  const treefold_resources resources = {
      .context = scratch == nullptr ? nullptr
                                    : static_cast<char*>(scratch->view.data) +
                                          scratch->view.byte_offset,
      .get_scratch = [](void* context, size_t /*bytes*/) { return context; },
      // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds it as one.
      .stream = reinterpret_cast<void*>(stream)};
  return call.Run(Views(outputs), &resources);
}

}  // namespace

void BindSteps(nb::module_& module) {
  nb::set names;
  for (const NamedDType& known : kDTypes) names.add(known.name);
  module.attr("DTYPES") = names;
  nb::class_<Tensor>(module, "Tensor")
      .def_static("from_array", FromArray)
      .def_static("from_capsule", FromCapsule)
      .def("set_strides", SetStrides);
  nb::class_<Call>(module, "Call")
      .def("__init__", MakeCall, nb::arg("op"), nb::arg("inputs"),
           nb::arg("axis").none(), nb::arg("dtype").none(), nb::arg("keepdims"),
           nb::arg("parameter").none(), nb::keep_alive<1, 3>())
      .def_prop_ro("on_cuda", &Call::OnCuda)
      .def("infer_output", InferOutput)
      .def("scratch_bytes",
           [](const Call& call, const Tensors& outputs) {
             return call.ScratchBytes(Views(outputs));
           })
      .def("run",
           [](const Call& call, const Tensors& outputs) {
             return call.Run(Views(outputs), nullptr);
           })
      .def("run_on_stream", RunOnStream, nb::arg("outputs"), nb::arg("stream"),
           nb::arg("scratch").none());
}

}  // namespace treefold::python
