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
#include <utility>
#include <vector>

#include "backend/api/treefold.h"
#include "backend/python/native/bindings.h"
#include "backend/python/native/call.h"
#include "backend/python/native/dtypes.h"
#include "backend/python/native/errors.h"
#include "backend/python/native/library.h"
#include "backend/python/native/numpy_arrays.h"
#include "backend/python/native/op.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

using Tensors = std::vector<const Tensor*>;

DLDataType TypeNamed(std::string_view name) {
  const auto* const found = std::ranges::find(kDTypes, name, &NamedDType::name);
  if (found != kDTypes.end()) return found->type;
  Raise(TREEFOLD_UNSUPPORTED,
        nb::str("dtype {} is not supported").format(name));
}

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

Tensor* FromNumber(double number) {
  auto tensor = std::make_unique<Tensor>();
  tensor->SetNumber(number);
  return tensor.release();
}

Tensor* WithoutData(const std::vector<int64_t>& shape, std::string_view dtype) {
  if (shape.size() > TREEFOLD_MAX_RANK) throw nb::value_error("too many axes");
  auto tensor = std::make_unique<Tensor>();
  std::ranges::copy(shape, tensor->shape.begin());
  tensor->view = {.device = {kDLCPU, 0},
                  .ndim = static_cast<int32_t>(shape.size()),
                  .dtype = TypeNamed(dtype),
                  .shape = tensor->shape.data()};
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
  for (const Tensor* tensor : tensors) {
    views.push_back(tensor == nullptr ? kAbsent : tensor->view);
  }
  return views;
}

void MakeCall(Call* self, const Op& op, const Tensors& inputs, nb::handle axis,
              std::optional<std::string_view> dtype, bool keepdims,
              const nb::tuple& attributes, nb::object library,
              nb::object like) {
  std::vector<PyObject*> values;
  values.reserve(attributes.size());
  for (const nb::handle value : attributes) values.push_back(value.ptr());
  new (self)
      Call(op, Library(std::move(library), std::move(like)), Views(inputs),
           {axis, dtype.has_value() ? TypeNamed(*dtype) : DLDataType{},
            keepdims, values});
}

// Raises for any failure but an overlap, which the caller can mend by copying.
bool Succeeded(treefold_status status) {
  if (status == TREEFOLD_OVERLAP) return false;
  Check(status);
  return true;
}

nb::tuple InferOutput(const Call& call, int32_t output) {
  treefold_output_spec spec;
  Check(call.InferOutput(output, spec));
  return ShapeAndDType(spec);
}

nb::object Compute(const Call& call, size_t count) {
  std::vector<nb::object> outputs(count);
  return Succeeded(call.Compute(outputs)) ? nb::cast(outputs) : nb::none();
}

}  // namespace

void BindCalls(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def_static("from_array", FromArray)
      .def_static("from_capsule", FromCapsule)
      .def_static("from_number", FromNumber)
      .def_static("without_data", WithoutData)
      .def("set_strides", SetStrides);
  nb::class_<Call>(module, "Call")
      .def("__init__", MakeCall, nb::arg("op"), nb::arg("inputs"),
           nb::arg("axis").none(), nb::arg("dtype").none(), nb::arg("keepdims"),
           nb::arg("attributes"), nb::arg("library").none(),
           nb::arg("like").none(), nb::keep_alive<1, 3>())
      .def("infer_output", InferOutput)
      .def("compute", Compute)
      .def("write", [](const Call& call, const Tensors& outputs) {
        return Succeeded(call.Write(Views(outputs)));
      });
}

}  // namespace treefold::python
