#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_CALL_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_CALL_H_

#include <nanobind/nanobind.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "backend/api/treefold.h"
#include "backend/python/native/library.h"
#include "backend/python/native/op.h"

namespace treefold::python {

struct Options {
  nanobind::handle axis;  // None, an integer or a tuple of them.
  DLDataType dtype;       // All zeros if none is asked for.
  bool keepdims;
  std::span<PyObject* const> attributes;  // The first ones, in the op's order.
};

// A treefold_call, made from Python's arguments. Every direct and sharded call
// reaches the kernels through it. Arguments of the wrong Python type raise, and
// what the library refuses is returned.
class Call {
 public:
  // What `inputs` point to outlives the call.
  Call(const Op& op, Library library, std::span<const DLTensor> inputs,
       const Options& options);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  treefold_status InferOutput(int32_t output,
                              treefold_output_spec& spec) const {
    return treefold_infer_output(&call_, output, &spec);
  }

  // Allocates the op's first outputs, and computes them.
  treefold_status Compute(std::span<nanobind::object> outputs) const;

  // Other Python threads run meanwhile if the arrays are large.
  treefold_status Write(std::span<const DLTensor> outputs) const;

  // Null makes it a whole call again.
  void SetShard(const treefold_shard* shard) { call_.shard = shard; }
  treefold_shard_sizes InferShard() const;

 private:
  void ReadAxes(nanobind::handle axis);

  treefold_call call_;
  Library library_;
  std::array<DLTensor, TREEFOLD_MAX_ARGUMENTS> inputs_;
  std::array<treefold_attribute, TREEFOLD_MAX_ARGUMENTS> attributes_;
  // One more than can be valid, so that a tuple cut short is still an error.
  std::array<int64_t, TREEFOLD_MAX_RANK + 1> axes_;
};

// Raises unless `axis` is an integer.
int64_t AxisOf(nanobind::handle axis);

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_CALL_H_
