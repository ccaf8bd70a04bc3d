// The ONNX operators that the provider has kernels for.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_OPERATORS_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_OPERATORS_H_

#include <cstdint>
#include <span>

#include "backend/hosts/onnxruntime/context.h"
#include "backend/hosts/onnxruntime/host.h"

namespace treefold::ort {

// A later definition of an operator may mean something else.
inline constexpr int kNewestOpset = 28;

struct Operator {
  const char* type;
  const char* op;  // In treefold's catalog.
  Kernel (*make_kernel)(Ort::ConstKernelInfo node, int32_t op);
  int first_version = 11;
  const char* domain = "";
};

std::span<const Operator> Operators();

// Null for any other node.
const Operator* FindOperator(Ort::ConstNode node);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_OPERATORS_H_
