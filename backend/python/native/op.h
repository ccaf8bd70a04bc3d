#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_OP_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_OP_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>
#include <string>

#include "backend/api/treefold.h"

namespace treefold::python {

// An op of the catalog, and NumPy's conventions for it. _native.pyi explains
// the arguments.
struct Op {
  Op(const char* name, nanobind::tuple choices,
     const std::optional<std::string>& for_integers, bool pairs_vectors,
     bool takes_one_axis);

  bool Takes(DLDataType dtype) const;

  // Attribute `number` with this value, or with its default for None. Raises
  // unless the value is of the attribute's type, and among any choices.
  treefold_attribute ReadAttribute(int32_t number,
                                   nanobind::handle value) const;

  int32_t id;
  int32_t id_for_integers;
  treefold_op_info info = {};
  treefold_signature signature = {};
  int32_t num_results = 0;  // The outputs that a call cannot leave out.
  bool is_map;
  bool reads_integers_as_floats;
  nanobind::tuple choices;
  std::optional<std::string> for_integers;
  bool pairs_vectors;
  bool takes_one_axis;
};

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_OP_H_
