#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_CONTEXT_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_CONTEXT_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "backend/hosts/onnxruntime/native/axes.h"
#include "backend/hosts/onnxruntime/native/host.h"
#include "backend/hosts/onnxruntime/native/tensor.h"

namespace treefold::ort {

// A treefold_call, less its tensors.
struct Call {
  int32_t op;
  Axes axes;
  bool keepdims = true;
  Type read_as = kNoType;
  const double* parameter = nullptr;
};

// One run of one node: its tensors, and the session's threads and memory.
class Context {
 public:
  explicit Context(OrtKernelContext* host) : host_(host) {}

  // Not present if the node leaves it out, or if `index` is negative.
  Tensor Input(int index) const;
  Tensor Output(int index, Shape shape) const;

  // Lasts as long as this context, and must not outlive `shape`.
  Tensor Temporary(Type type, Shape shape);

  // Where to compute `result` in `type`: `result` itself, or a temporary.
  Tensor StandIn(const Tensor& result, Type type) {
    return result.type == type ? result : Temporary(type, result.shape);
  }

  void Run(const Call& call, std::span<const Tensor> inputs,
           std::span<const Tensor> outputs) const;
  void Run(const Call& call, const Tensor& input, const Tensor& output) const {
    Run(call, {&input, 1}, {&output, 1});
  }

  // Shares [0, count) out in ranges. An item touches `item_size` elements.
  void ForRanges(
      int64_t count, int64_t item_size,
      const std::function<void(int64_t begin, int64_t end)>& action) const;

 private:
  Ort::KernelContext host_;
  Ort::Allocator allocator_{nullptr};
  std::vector<Ort::MemoryAllocation> temporaries_;
};

// What runs a node. Several threads may call it at once.
using Kernel = std::function<void(Context&)>;

using NodeInfo = Ort::ConstKernelInfo;

// `op` is the one that the table of operators names for the node.
using KernelMaker = Kernel(NodeInfo node, int32_t op);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_CONTEXT_H_
