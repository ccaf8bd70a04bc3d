// The ONNX operators that the provider has kernels for.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_OPERATORS_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_OPERATORS_H_

#include <cstdint>
#include <span>
#include <string>

#include "backend/hosts/onnxruntime/native/context.h"
#include "backend/hosts/onnxruntime/native/host.h"

namespace treefold::ort {

// A later definition of an operator may mean something else.
inline constexpr int kNewestOpset = 28;

struct Operator {
  // An output that the host may keep in an input's memory.
  struct Update {
    int input;
    int output;
  };

  const char* type;
  const char* op;  // In treefold's catalog.
  KernelMaker* make_kernel;
  int first_version = 11;
  const char* domain = "";
  // Why the kernel cannot serve the node's attributes, or empty if it can.
  std::string (*why_not)(Ort::ConstNode node) = nullptr;
  std::span<const Update> updates = {};
};

std::span<const Operator> Operators();

// Null for any other node, and for one that reduces nothing.
const Operator* FindOperator(Ort::ConstNode node);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_OPERATORS_H_
