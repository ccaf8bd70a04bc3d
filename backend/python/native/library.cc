#include "backend/python/native/library.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <vector>

#include "backend/python/native/dtypes.h"
#include "backend/python/native/numpy_arrays.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {

namespace nb = nanobind;

nb::tuple ShapeAndDType(const treefold_output_spec& spec) {
  const std::vector<int64_t> shape(spec.shape, spec.shape + spec.ndim);
  return nb::make_tuple(nb::tuple(nb::cast(shape)), NameOf(spec.dtype));
}

nb::object Library::NewArray(treefold_output_spec& spec, DLTensor& view) const {
  if (!library_.is_valid()) return NewNumPyArray(spec, view);
  const nb::tuple type = ShapeAndDType(spec);
  nb::object array = library_.attr("empty")(type[0], type[1], like_);
  const nb::object tensor = library_.attr("view")(array);
  view = nb::cast<const Tensor&>(tensor).view;
  view.shape = spec.shape;
  view.strides = nullptr;
  return array;
}

nb::object Library::Lend(size_t scratch_bytes,
                         treefold_resources& resources) const {
  const auto stream = nb::cast<uintptr_t>(library_.attr("stream")(like_));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds it as one.
  resources.stream = reinterpret_cast<void*>(stream);
  resources.get_scratch = [](void* context, size_t /*bytes*/) {
    return context;
  };
  if (scratch_bytes == 0) return {};
  treefold_output_spec spec = {.dtype = {kDLUInt, 8, 1},
                               .ndim = 1,
                               .shape = {static_cast<int64_t>(scratch_bytes)}};
  DLTensor view;
  nb::object scratch = NewArray(spec, view);
  resources.context = static_cast<char*>(view.data) + view.byte_offset;
  return scratch;
}

}  // namespace treefold::python
