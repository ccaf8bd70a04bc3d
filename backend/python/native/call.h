#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_CALL_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_CALL_H_

#include <nanobind/nanobind.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "backend/api/treefold.h"

namespace treefold::python {

// A treefold_call, made from Python's arguments. Failures raise.
class Call {
 public:
  // `axis` is None, an integer or a tuple of them. `input` outlives the call.
  Call(int32_t op, const DLTensor& input, nanobind::handle axis, bool keepdims);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  bool OnCuda() const;

  void InferOutput(int32_t output, treefold_output_spec& spec) const;

  size_t ScratchBytes(std::span<const DLTensor> outputs) const;

  // False, with nothing written, if an output shares memory. `resources` may be
  // null. Other Python threads run meanwhile if the input is large.
  bool Run(std::span<const DLTensor> outputs,
           const treefold_resources* resources) const;

 private:
  treefold_call WithOutputs(std::span<const DLTensor> outputs) const;

  treefold_call call_;
  // One more than can be valid, so that a tuple cut short is still an error.
  std::array<int64_t, TREEFOLD_MAX_RANK + 1> axes_;
};

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_CALL_H_
