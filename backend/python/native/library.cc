#include "backend/python/native/library.h"

#include <nanobind/stl/string_view.h>

#include <cstdint>

#include "backend/python/native/dtypes.h"
#include "backend/python/native/numpy_arrays.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

nb::tuple ShapeOf(const treefold_output_spec& spec) {
  nb::list sizes;
  for (int32_t axis = 0; axis < spec.ndim; ++axis)
    sizes.append(spec.shape[axis]);
  return nb::tuple(sizes);
}

}  // namespace

nb::tuple ShapeAndDType(const treefold_output_spec& spec) {
  return nb::make_tuple(ShapeOf(spec), NameOf(spec.dtype));
}

nb::object Library::NewArray(treefold_output_spec& spec, DLTensor& view) const {
  if (!library_.is_valid()) return NewNumPyArray(spec, view);
  // Python finds a method much sooner by a name that it has seen before.
  static const nb::handle kAllocate = PyUnicode_InternFromString("allocate");
  const nb::tuple allocated(
      library_.attr(kAllocate)(ShapeOf(spec), NameOf(spec.dtype), like_));
  view = nb::cast<const Tensor&>(allocated[1]).view;
  view.shape = spec.shape;
  view.strides = nullptr;
  return allocated[0];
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
