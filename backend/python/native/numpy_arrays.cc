#include "backend/python/native/numpy_arrays.h"

#include <numpy/arrayobject.h>

#include <array>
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
int bfloat16_number = -1;

bool IsBfloat16(PyArray_Descr* dtype) {
  if (dtype->type_num != bfloat16_number) {
    const nb::handle scalar_type(dtype->typeobj);
    if (!scalar_type.attr("__name__").equal(nb::str("bfloat16"))) return false;
    bfloat16_number = dtype->type_num;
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

std::optional<DLDataType> TypeOf(PyArray_Descr* dtype) {
  const std::optional<DLDataTypeCode> code = TypeCode(dtype);
  if (!code.has_value() || PyDataType_ISBYTESWAPPED(dtype)) return std::nullopt;
  return DLDataType{static_cast<uint8_t>(*code),
                    static_cast<uint8_t>(8 * PyDataType_ELSIZE(dtype)), 1};
}

int TypeNumber(DLDataType type) {
  // Indexed by the logarithm of the size in bytes.
  constexpr std::array kFloats = {NPY_NOTYPE, NPY_HALF, NPY_FLOAT, NPY_DOUBLE};
  constexpr std::array kSigned = {NPY_INT8, NPY_INT16, NPY_INT32, NPY_INT64};
  constexpr std::array kUnsigned = {NPY_UINT8, NPY_UINT16, NPY_UINT32,
                                    NPY_UINT64};
  const int size = std::countr_zero(type.bits / 8U);
  switch (type.code) {
    case kDLFloat:
      return kFloats[size];
    case kDLInt:
      return kSigned[size];
    case kDLUInt:
      return kUnsigned[size];
    case kDLBool:
      return NPY_BOOL;
    case kDLComplex:
      return type.bits == 64 ? NPY_CFLOAT : NPY_CDOUBLE;
    default:
      return bfloat16_number;
  }
}

}  // namespace

bool ViewArray(nb::handle object, Tensor& tensor) {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  if (!PyArray_CheckExact(object.ptr())) return false;
  PyArrayObject* const array = AsArray(object);
  const std::optional<DLDataType> type = TypeOf(PyArray_DESCR(array));
  if (!type.has_value()) return false;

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
  tensor.view.dtype = *type;
  tensor.owner = nb::borrow(object);
  return true;
}

bool IsWritable(nb::handle array) {
  return PyArray_ISWRITEABLE(AsArray(array));
}

std::optional<DLDataType> ReadDType(nb::handle dtype) {
  PyArray_Descr* descriptor = nullptr;
  if (PyArray_DescrConverter(dtype.ptr(), &descriptor) == NPY_FAIL) {
    throw nb::python_error();
  }
  const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(descriptor));
  return TypeOf(descriptor);
}

nb::object NewNumPyArray(treefold_output_spec& spec, DLTensor& view) {
  nb::object array =
      Checked(PyArray_SimpleNew(spec.ndim, spec.shape, TypeNumber(spec.dtype)));
  view = {.data = PyArray_DATA(AsArray(array)),
          .device = {kDLCPU, 0},
          .ndim = spec.ndim,
          .dtype = spec.dtype,
          .shape = spec.shape};
  return array;
}

nb::object ArrayOrScalar(nb::object array) {
  return Checked(PyArray_Return(AsArray(array.release())));
}

}  // namespace treefold::python
