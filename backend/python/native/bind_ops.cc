#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/python/native/bindings.h"
#include "backend/python/native/call.h"
#include "backend/python/native/errors.h"
#include "backend/python/native/numpy_arrays.h"
#include "backend/python/native/op.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

// Of the functions that users call.
constexpr size_t kMaxArrays = 3;
constexpr size_t kMaxResults = 2;

// Null if the library does not take the dtypes as they are.
nb::object NewResults(const Call& call, int32_t count) {
  std::array<treefold_output_spec, kMaxResults> specs;
  std::array<DLTensor, kMaxResults> views;
  std::array<nb::object, kMaxResults> arrays;
  for (int32_t i = 0; i < count; ++i) {
    const treefold_status status = call.InferOutput(i, specs.at(i));
    if (status == TREEFOLD_UNSUPPORTED) return {};
    Check(status);
    arrays[i] = NewArray(specs[i], views[i]);
  }
  call.Run({views.data(), static_cast<size_t>(count)}, nullptr);
  nb::object first = ArrayOrScalar(std::move(arrays[0]));
  if (count == 1) return first;
  return nb::make_tuple(first, ArrayOrScalar(std::move(arrays[1])));
}

// Null unless the inputs are plain NumPy arrays that need no conversion.
nb::object CallOnArrays(const Op& op, const nb::tuple& arrays, nb::handle dtype,
                        Options options) {
  std::array<Tensor, kMaxArrays> tensors;
  std::array<const Tensor*, kMaxArrays> inputs = {};
  const size_t count = arrays.size();
  for (size_t i = 0; i < count; ++i) {
    const nb::handle array = NB_TUPLE_GET_ITEM(arrays.ptr(), i);
    if (i > 0 && array.is_none()) continue;
    if (!ViewArray(array, tensors.at(i))) return {};
    inputs[i] = &tensors[i];
  }
  if (!dtype.is_none()) {
    const std::optional<DLDataType> asked = ReadDType(dtype);
    if (!asked.has_value()) return {};
    options.dtype = *asked;
  }
  return NewResults(Call(op, {inputs.data(), count}, options),
                    op.num_results());
}

nb::object Entry(const Op& op, nb::callable general) {
  const auto entry =
      [op, general = std::move(general), python_op = nb::cast(op)](
          const nb::tuple& inputs, nb::handle axis, nb::handle dtype,
          nb::handle keep, nb::handle parameter, nb::handle out) -> nb::object {
    const bool keepdims = static_cast<bool>(nb::bool_(keep));
    if (out.is_none()) {
      nb::object results =
          CallOnArrays(op, inputs, dtype, {axis, {}, keepdims, parameter});
      if (results.is_valid()) return results;
    }
    return general(python_op, inputs, axis, dtype, keepdims, parameter, out);
  };
  const auto any = nb::arg().none();
  return nb::cpp_function(entry, any, any, any, any, any, any);
}

}  // namespace

void BindOps(nb::module_& module) {
  nb::class_<Op>(module, "Op")
      .def(nb::init<const char*, const std::optional<std::string>&, bool,
                    bool>(),
           nb::arg("name"), nb::kw_only(),
           nb::arg("for_integers").none() = nb::none(),
           nb::arg("takes_one_axis") = false, nb::arg("pairs_vectors") = false)
      .def_prop_ro("name", [](const Op& op) { return op.info.name; })
      .def_prop_ro("num_outputs",
                   [](const Op& op) { return op.info.num_outputs; })
      .def_prop_ro("num_results", &Op::num_results)
      .def_ro("pairs_vectors", &Op::pairs_vectors);
  module.def("entry", Entry);
}

}  // namespace treefold::python
