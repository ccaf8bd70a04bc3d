#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/python/native/bindings.h"
#include "backend/python/native/call.h"
#include "backend/python/native/numpy_arrays.h"
#include "backend/python/native/op.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

// Of the functions that users call.
constexpr size_t kMaxArrays = 3;
constexpr size_t kMaxResults = 2;

// The arguments of an Entry in _types.py, by position.
enum Argument : uint8_t {
  kX,
  kAxis,
  kDType,
  kKeepdims,
  kParameter,
  kOut,
  kOthers
};

struct Entry {
  Op op;
  nb::callable general;
};

// Null if the library refuses the call.
nb::object NewResults(const Call& call, int32_t count) {
  std::array<treefold_output_spec, kMaxResults> specs;
  std::array<DLTensor, kMaxResults> views;
  std::array<nb::object, kMaxResults> arrays;
  for (int32_t i = 0; i < count; ++i) {
    if (call.InferOutput(i, specs.at(i)) != TREEFOLD_OK) return {};
    arrays[i] = NewArray(specs[i], views[i]);
  }
  if (!call.Run({views.data(), static_cast<size_t>(count)}, nullptr)) return {};
  nb::object first = ArrayOrScalar(std::move(arrays[0]));
  if (count == 1) return first;
  return nb::make_tuple(first, ArrayOrScalar(std::move(arrays[1])));
}

// Null unless the inputs are plain NumPy arrays that need no conversion.
nb::object CallOnArrays(const Op& op, std::span<PyObject* const> arguments) {
  std::array<Tensor, kMaxArrays> tensors;
  std::array<const Tensor*, kMaxArrays> inputs = {};
  const size_t count = 1 + arguments.size() - kOthers;
  for (size_t i = 0; i < count; ++i) {
    const nb::handle array = arguments[i == 0 ? size_t{kX} : kOthers + i - 1];
    if (i > 0 && array.is_none()) continue;
    if (!ViewArray(array, tensors.at(i))) return {};
    inputs[i] = &tensors[i];
  }
  const std::optional<DLDataType> dtype = arguments[kDType] == Py_None
                                              ? DLDataType{}
                                              : ReadDType(arguments[kDType]);
  if (!dtype.has_value()) return {};
  const bool keepdims =
      static_cast<bool>(nb::bool_(nb::handle(arguments[kKeepdims])));
  const Call call(op, {inputs.data(), count},
                  {arguments[kAxis], *dtype, keepdims, arguments[kParameter]});
  return NewResults(call, op.num_results());
}

// Called by Python itself: nanobind's dispatch would be a tenth of a tiny call.
PyObject* Enter(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  const Entry& entry = *nb::inst_ptr<Entry>(self);
  if (count >= kOthers && arguments[kOut] == Py_None) {
    try {
      nb::object results =
          CallOnArrays(entry.op, {arguments, static_cast<size_t>(count)});
      if (results.is_valid()) return results.release().ptr();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // Nothing was written, and the general way raises the same error.
    }
  }
  return PyObject_Vectorcall(entry.general.ptr(), arguments, count, nullptr);
}

nb::object MakeEntry(const Op& op, nb::callable general) {
  static PyMethodDef method = {
      "entry",
      reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Enter)),
      METH_FASTCALL};
  const nb::object self = nb::cast(Entry{op, std::move(general)});
  PyObject* const function = PyCFunction_New(&method, self.ptr());
  if (function == nullptr) throw nb::python_error();
  return nb::steal(function);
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
      .def_prop_ro("writes_elements",
                   [](const Op& op) { return op.info.writes_elements != 0; })
      .def_ro("pairs_vectors", &Op::pairs_vectors);
  const nb::class_<Entry> entry(module, "_Entry");
  module.def("entry", MakeEntry);
}

}  // namespace treefold::python
