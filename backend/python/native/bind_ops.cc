#include <nanobind/nanobind.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/python/native/bindings.h"
#include "backend/python/native/call.h"
#include "backend/python/native/errors.h"
#include "backend/python/native/numpy_arrays.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

constexpr size_t kMaxOutputs = 2;

struct Op {
  int32_t id;
  treefold_op_info info;
};

Op FindOp(const char* name) {
  Op op = {.id = treefold_find_op(name)};
  Check(treefold_describe_op(op.id, &op.info));
  return op;
}

nb::object CallOnArray(const Op& op, const Tensor& input, nb::handle axis,
                       bool keepdims) {
  const Call call(op.id, input.view, axis, keepdims);
  std::array<treefold_output_spec, kMaxOutputs> specs;
  std::array<DLTensor, kMaxOutputs> views;
  std::array<nb::object, kMaxOutputs> arrays;
  for (int32_t i = 0; i < op.info.num_outputs; ++i) {
    call.InferOutput(i, specs.at(i));
    arrays[i] = NewArray(input, specs[i], views[i]);
  }
  call.Run({views.data(), static_cast<size_t>(op.info.num_outputs)}, nullptr);
  nb::object first = ArrayOrScalar(std::move(arrays[0]));
  if (op.info.num_outputs == 1) return first;
  return nb::make_tuple(first, ArrayOrScalar(std::move(arrays[1])));
}

nb::object Entry(const char* name, nb::callable general, bool takes_one_axis) {
  const Op op = FindOp(name);
  const auto entry = [op, general = std::move(general),
                      python_op = nb::cast(op), takes_one_axis](
                         nb::handle x, nb::handle axis, nb::handle dtype,
                         nb::handle keep, nb::handle out) -> nb::object {
    if (takes_one_axis && nb::isinstance<nb::tuple>(axis)) {
      nb::raise_type_error("%s takes one axis or None, not a tuple",
                           op.info.name);
    }
    const bool keepdims = static_cast<bool>(nb::bool_(keep));
    if (Tensor input; dtype.is_none() && out.is_none() && ViewArray(x, input)) {
      return CallOnArray(op, input, axis, keepdims);
    }
    return general(python_op, x, axis, dtype, keepdims, out);
  };
  const auto any = nb::arg().none();
  return nb::cpp_function(entry, any, any, any, any, any);
}

}  // namespace

void BindOps(nb::module_& module) {
  nb::class_<Op>(module, "Op")
      .def_ro("id", &Op::id)
      .def_prop_ro("name", [](const Op& op) { return op.info.name; })
      .def_prop_ro("num_outputs",
                   [](const Op& op) { return op.info.num_outputs; })
      .def_prop_ro("writes_elements",
                   [](const Op& op) { return op.info.writes_elements != 0; });
  module.def("entry", Entry, nb::arg("name"), nb::arg("general"),
             nb::arg("takes_one_axis") = false);
}

}  // namespace treefold::python
