#include "backend/python/native/op.h"

#include <string_view>
#include <utility>

#include "backend/python/native/errors.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

bool Supports(int32_t id, DLDataType dtype) {
  return treefold_supports(id, dtype, {kDLCPU, 0}) != 0;
}

}  // namespace

Op::Op(const char* name, nb::tuple choices,
       const std::optional<std::string>& for_integers, bool pairs_vectors,
       bool takes_one_axis)
    : id(treefold_find_op(name)),
      id_for_integers(treefold_find_op(for_integers.value_or(name).c_str())),
      reads_integers_as_floats(!Supports(id_for_integers, {kDLInt, 64, 1})),
      choices(std::move(choices)),
      for_integers(for_integers),
      pairs_vectors(pairs_vectors),
      takes_one_axis(takes_one_axis) {
  Check(treefold_describe_op(id, &info));
  Check(treefold_describe_signature(id, &signature));
  is_map = std::string_view(signature.kind) == "map";
  for (int32_t i = 0; i < info.num_outputs; ++i) {
    if (signature.outputs[i].is_optional == 0) ++num_results;
  }
}

bool Op::Takes(DLDataType dtype) const { return Supports(id, dtype); }

treefold_attribute Op::ReadAttribute(int32_t number, nb::handle value) const {
  treefold_attribute attribute = signature.attributes[number];
  if (number == 0 && choices.size() != 0) {
    const int found = PySequence_Contains(choices.ptr(), value.ptr());
    if (found < 0) throw nb::python_error();
    if (found == 0) {
      Raise(TREEFOLD_INVALID_ARGUMENT,
            nb::str("{} must be one of {}, not {!r}")
                .format(attribute.name, choices, value));
    }
  }
  if (value.is_none()) return attribute;
  if (attribute.type == TREEFOLD_REAL) {
    attribute.value.real = PyFloat_AsDouble(value.ptr());
  } else {
    attribute.value.integer = PyLong_AsLongLong(value.ptr());
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return attribute;
}

}  // namespace treefold::python
