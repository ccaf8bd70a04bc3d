#include <nanobind/nanobind.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/python/native/bindings.h"
#include "backend/python/native/call.h"
#include "backend/python/native/dtypes.h"
#include "backend/python/native/numpy_arrays.h"
#include "backend/python/native/op.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

using Arguments = std::span<PyObject* const>;

// The arguments of an Entry in _types.py. The attributes follow the inputs.
enum Argument : uint8_t { kAxis, kDType, kKeepdims, kOut, kInputs };

struct Entry {
  Op op;
  nb::callable settle;
};

bool IsNumber(PyObject* object) {
  return PyFloat_CheckExact(object) || PyLong_CheckExact(object);
}

bool ViewInput(const Op& op, PyObject* input, Tensor& tensor) {
  if (!op.is_map || !IsNumber(input)) return ViewArray(input, tensor);
  tensor.SetNumber(PyFloat_AsDouble(input));
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return true;
}

// The dtype of a map whose arrays need no promotion: they all have it.
std::optional<DLDataType> CommonDType(Arguments inputs,
                                      std::span<const DLTensor> views) {
  std::optional<DLDataType> common;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (IsNumber(inputs[i])) continue;
    if (!IsSame(common.value_or(views[i].dtype), views[i].dtype)) return {};
    common = views[i].dtype;
  }
  return common;
}

// Whether `axis` is one axis of both arrays as they broadcast, of one length.
bool AreVectorsPaired(const DLTensor& a, const DLTensor& b, int64_t axis) {
  if (axis >= 0 && a.ndim == b.ndim) axis -= a.ndim;
  return axis < 0 && axis >= -std::min(a.ndim, b.ndim) &&
         a.shape[a.ndim + axis] == b.shape[b.ndim + axis];
}

// Null if the library refuses the call.
nb::object NewResults(const Call& call, int32_t count) {
  std::array<nb::object, 2> results;
  if (call.Compute(std::span(results).first(count)) != TREEFOLD_OK) return {};
  nb::object first = ArrayOrScalar(std::move(results[0]));
  if (count == 1) return first;
  return nb::make_tuple(first, ArrayOrScalar(std::move(results[1])));
}

// Likewise, or if `out` is not one plain array that has any dtype asked for.
nb::object Written(const Call& call, DLDataType asked, nb::handle out) {
  Tensor tensor;
  const bool is_written =
      ViewArray(out, tensor) && IsWritable(out) &&
      (asked.bits == 0 || IsSame(asked, tensor.view.dtype)) &&
      call.Write({&tensor.view, 1}) == TREEFOLD_OK;
  return is_written ? nb::borrow(out) : nb::object();
}

// Null unless the arguments are NumPy arrays that a Call takes as they are.
nb::object CallAsGiven(const Op& op, Arguments arguments) {
  const nb::handle axis = arguments[kAxis];
  const Arguments inputs = arguments.subspan(kInputs, op.info.num_inputs);
  if (op.takes_one_axis && nb::isinstance<nb::tuple>(axis)) return {};

  std::array<Tensor, TREEFOLD_MAX_ARGUMENTS> tensors;
  std::array<DLTensor, TREEFOLD_MAX_ARGUMENTS> views;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_absent = i > 0 && inputs[i] == Py_None;
    if (!is_absent && !ViewInput(op, inputs[i], tensors[i])) return {};
    views[i] = is_absent ? kAbsent : tensors[i].view;
  }
  if (op.pairs_vectors && !AreVectorsPaired(views[0], views[1], AxisOf(axis))) {
    return {};
  }
  std::optional<DLDataType> dtype = DLDataType{};
  if (arguments[kDType] != Py_None) {
    dtype = ReadDType(arguments[kDType]);
  } else if (op.is_map) {
    dtype = CommonDType(inputs, views);
  }
  if (!dtype.has_value()) return {};

  const bool keepdims =
      static_cast<bool>(nb::bool_(nb::handle(arguments[kKeepdims])));
  const Call call(
      op, Library(), {views.data(), inputs.size()},
      {axis, *dtype, keepdims, arguments.subspan(kInputs + inputs.size())});
  return arguments[kOut] == Py_None ? NewResults(call, op.num_results)
                                    : Written(call, *dtype, arguments[kOut]);
}

// Called by Python itself: nanobind's dispatch would be a tenth of a tiny call.
PyObject* Enter(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  const Entry& entry = *nb::inst_ptr<Entry>(self);
  if (count >= kInputs + entry.op.info.num_inputs) {
    try {
      nb::object results =
          CallAsGiven(entry.op, {arguments, static_cast<size_t>(count)});
      if (results.is_valid()) return results.release().ptr();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // Nothing was written. `settle` mends the call, or raises the error.
    }
  }
  return PyObject_Vectorcall(entry.settle.ptr(), arguments, count, nullptr);
}

nb::object MakeEntry(const Op& op, nb::callable settle) {
  static PyMethodDef method = {
      "entry",
      reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Enter)),
      METH_FASTCALL};
  if (op.num_results > 2) throw nb::value_error("too many results");
  const nb::object self = nb::cast(Entry{op, std::move(settle)});
  PyObject* const function = PyCFunction_New(&method, self.ptr());
  if (function == nullptr) throw nb::python_error();
  return nb::steal(function);
}

}  // namespace

void BindEntry(nb::module_& module) {
  const nb::class_<Entry> entry(module, "_Entry");
  module.def("entry", MakeEntry);
}

}  // namespace treefold::python
