#include "backend/python/native/errors.h"

#include <nanobind/nanobind.h>

namespace treefold::python {
namespace {

namespace nb = nanobind;

nb::object ExceptionType(treefold_status status) {
  switch (status) {
    case TREEFOLD_INVALID_ARGUMENT:
    case TREEFOLD_OVERLAP:
      return nb::borrow(PyExc_ValueError);
    case TREEFOLD_AXIS_OUT_OF_RANGE:
      return nb::module_::import_("numpy.exceptions").attr("AxisError");
    case TREEFOLD_LABEL_OUT_OF_RANGE:
      return nb::borrow(PyExc_IndexError);
    case TREEFOLD_UNSUPPORTED:
      return nb::borrow(PyExc_TypeError);
    case TREEFOLD_OUT_OF_MEMORY:
      return nb::borrow(PyExc_MemoryError);
    default:
      return nb::borrow(PyExc_RuntimeError);
  }
}

}  // namespace

void Raise(treefold_status status, const nb::str& message) {
  PyErr_SetObject(ExceptionType(status).ptr(), message.ptr());
  throw nb::python_error();
}

}  // namespace treefold::python
