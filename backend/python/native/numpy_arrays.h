// All use of NumPy's C API. NumPy is imported by the first call, not before.

#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_NUMPY_ARRAYS_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_NUMPY_ARRAYS_H_

#include <nanobind/nanobind.h>

#include <optional>

#include "backend/api/treefold.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {

// Describes `object` if it is exactly an ndarray that DLPack can describe: of
// numbers in this machine's byte order, a whole number of elements apart.
bool ViewArray(nanobind::handle object, Tensor& tensor);

// Of an object that ViewArray describes.
bool IsWritable(nanobind::handle array);

// Nothing if DLPack cannot describe it. Raises as numpy.dtype would.
std::optional<DLDataType> ReadDType(nanobind::handle dtype);

// Allocates an output of a call whose dtypes came from the two functions above.
// `view` borrows the shape in `spec`.
nanobind::object NewNumPyArray(treefold_output_spec& spec, DLTensor& view);

// A 0-d array becomes a scalar, as NumPy's own reductions return.
nanobind::object ArrayOrScalar(nanobind::object array);

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_NUMPY_ARRAYS_H_
