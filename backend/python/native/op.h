#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_OP_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_OP_H_

#include <cstdint>
#include <optional>
#include <string>

#include "backend/api/treefold.h"

namespace treefold::python {

// An op of the catalog, and NumPy's conventions for it. _native.pyi explains
// the arguments.
struct Op {
  Op(const char* name, const std::optional<std::string>& for_integers,
     bool takes_one_axis, bool pairs_vectors);

  // The outputs after an array of elements are for gradients alone.
  int32_t num_results() const {
    return info.writes_elements != 0 ? 1 : info.num_outputs;
  }

  int32_t id;
  int32_t id_for_integers;
  bool reads_integers_as_floats;
  bool takes_one_axis;
  bool pairs_vectors;
  treefold_op_info info;
};

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_OP_H_
