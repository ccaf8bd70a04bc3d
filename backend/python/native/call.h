#ifndef TREEFOLD_BACKEND_PYTHON_NATIVE_CALL_H_
#define TREEFOLD_BACKEND_PYTHON_NATIVE_CALL_H_

#include <nanobind/nanobind.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "backend/api/treefold.h"
#include "backend/python/native/op.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {

struct Options {
  nanobind::handle axis;  // None, an integer or a tuple of them.
  DLDataType dtype;       // All zeros if none is asked for.
  bool keepdims;
  nanobind::handle parameter;  // A number, if the op takes one.
};

// A treefold_call, made from Python's arguments. Failures raise.
class Call {
 public:
  // `inputs` outlive the call; those that are left out are null.
  Call(const Op& op, std::span<const Tensor* const> inputs,
       const Options& options);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  bool OnCuda() const;

  // This one returns its failure.
  treefold_status InferOutput(int32_t output,
                              treefold_output_spec& spec) const {
    return treefold_infer_output(&call_, output, &spec);
  }

  // Null makes it a whole call again.
  void SetShard(const treefold_shard* shard) { call_.shard = shard; }
  treefold_shard_sizes InferShard() const;

  size_t ScratchBytes(std::span<const DLTensor> outputs) const;

  // False, with nothing written, if an output shares memory. `resources` may be
  // null. Other Python threads run meanwhile if the input is large.
  [[nodiscard]] bool Run(std::span<const DLTensor> outputs,
                         const treefold_resources* resources) const;

 private:
  static constexpr size_t kMaxInputs = 6;

  void ReadAxes(const Op& op, nanobind::handle axis);
  treefold_call WithOutputs(std::span<const DLTensor> outputs) const;

  treefold_call call_;
  std::array<DLTensor, kMaxInputs> inputs_;
  double parameter_;
  // One more than can be valid, so that a tuple cut short is still an error.
  std::array<int64_t, TREEFOLD_MAX_RANK + 1> axes_;
  Tensor broadcast_;  // The first input, if the op pairs vectors.
};

}  // namespace treefold::python

#endif  // TREEFOLD_BACKEND_PYTHON_NATIVE_CALL_H_
