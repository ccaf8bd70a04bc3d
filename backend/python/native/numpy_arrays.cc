#include "backend/python/native/numpy_arrays.h"

#include <numpy/arrayobject.h>

#include <bit>
#include <cstdint>
#include <optional>

namespace treefold::python {
namespace {

namespace nb = nanobind;

static_assert(NPY_MAXDIMS <= TREEFOLD_MAX_RANK);

PyArrayObject* AsArray(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

nb::object Checked(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

// ml_dtypes registers it at run time, so its number is learnt on first sight.
bool IsBfloat16(PyArray_Descr* dtype) {
  static int known_number = -1;
  if (dtype->type_num != known_number) {
    const nb::handle scalar_type(dtype->typeobj);
    if (!scalar_type.attr("__name__").equal(nb::str("bfloat16"))) return false;
    known_number = dtype->type_num;
  }
  return true;
}

std::optional<DLDataTypeCode> TypeCode(PyArray_Descr* dtype) {
  if (PyDataType_ISFLOAT(dtype)) return kDLFloat;
  if (PyDataType_ISSIGNED(dtype)) return kDLInt;
  if (PyDataType_ISUNSIGNED(dtype)) return kDLUInt;
  if (PyDataType_ISBOOL(dtype)) return kDLBool;
  if (dtype->type_num == NPY_CFLOAT || dtype->type_num == NPY_CDOUBLE) {
    return kDLComplex;
  }
  if (PyDataType_ISUSERDEF(dtype) && IsBfloat16(dtype)) return kDLBfloat;
  return std::nullopt;
}

}  // namespace

bool ViewArray(nb::handle object, Tensor& tensor) {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  if (!PyArray_CheckExact(object.ptr())) return false;
  PyArrayObject* const array = AsArray(object);
  const std::optional<DLDataTypeCode> code = TypeCode(PyArray_DESCR(array));
  if (!code.has_value() || PyArray_ISBYTESWAPPED(array)) return false;

  const int64_t item_bytes = PyArray_ITEMSIZE(array);  // A power of two.
  const int shift = std::countr_zero(static_cast<uint64_t>(item_bytes));
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    const int64_t size = PyArray_DIM(array, axis);
    const int64_t stride = PyArray_STRIDE(array, axis);
    if (size > 1 && (stride & (item_bytes - 1)) != 0) return false;
    tensor.shape[axis] = size;
    tensor.strides[axis] = stride >> shift;
  }
  tensor.view.data = PyArray_DATA(array);
  tensor.view.device = {kDLCPU, 0};
  tensor.view.ndim = PyArray_NDIM(array);
  tensor.view.dtype = {static_cast<uint8_t>(*code),
                       static_cast<uint8_t>(8 * item_bytes), 1};
  tensor.owner = nb::borrow(object);
  return true;
}

nb::object NewArray(const Tensor& input, treefold_output_spec& spec,
                    DLTensor& view) {
  const int type_number = spec.dtype.code == kDLInt
                              ? NPY_INT64
                              : PyArray_TYPE(AsArray(input.owner));
  nb::object array =
      Checked(PyArray_SimpleNew(spec.ndim, spec.shape, type_number));
  view = {.data = PyArray_DATA(AsArray(array)),
          .device = input.view.device,
          .ndim = spec.ndim,
          .dtype = spec.dtype,
          .shape = spec.shape};
  return array;
}

nb::object ArrayOrScalar(nb::object array) {
  return Checked(PyArray_Return(AsArray(array.release())));
}

}  // namespace treefold::python
