#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_LIBRARY_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_LIBRARY_H_

#include <nanobind/nanobind.h>

#include <cstddef>
#include <utility>

#include "backend/api/treefold.h"

namespace treefold::python {

// The array library of a call, which allocates its arrays and orders its work.
class Library {
 public:
  // NumPy, through its C API.
  Library() = default;

  // A Library of _libraries/base.py, on the device of its array `like`.
  Library(nanobind::object library, nanobind::object like)
      : library_(std::move(library)), like_(std::move(like)) {}

  // Allocates an array. `view` borrows the shape in `spec`.
  nanobind::object NewArray(treefold_output_spec& spec, DLTensor& view) const;

  // Enqueues a CUDA call on the library's stream, with scratch from its
  // allocator. `run` takes the treefold_resources.
  treefold_status Launch(size_t scratch_bytes, auto run) const {
    treefold_resources resources = {};
    const nanobind::object scratch = Lend(scratch_bytes, resources);
    const treefold_status status = run(&resources);
    if (status == TREEFOLD_OK) library_.attr("after_launch")(like_);
    return status;
  }

 private:
  // Fills `resources`, and returns the array that holds their scratch.
  nanobind::object Lend(size_t scratch_bytes,
                        treefold_resources& resources) const;

  nanobind::object library_;
  nanobind::object like_;
};

// An output's shape, and the name of its dtype.
nanobind::tuple ShapeAndDType(const treefold_output_spec& spec);

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_LIBRARY_H_
