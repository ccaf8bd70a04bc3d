// Functions that walk a graph. Each returns null if it finds nothing or is
// given null, so calls can be chained. A node that a provider has taken counts
// as null.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_GRAPH_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_GRAPH_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "backend/hosts/onnxruntime/native/attributes.h"
#include "backend/hosts/onnxruntime/native/host.h"
#include "backend/hosts/onnxruntime/native/tensor.h"

namespace treefold::ort {

using Node = Ort::ConstNode;
using Value = Ort::ConstValueInfo;

bool IsFree(Node node);

// Whether the node has this type, and no provider has taken it.
bool Is(Node node, std::string_view type, std::string_view domain = "");

bool IsAmong(Node node, std::span<const Node> nodes);

Value Input(Node node, size_t index = 0);
Value Output(Node node, size_t index = 0);

// Of a binary node, the input that is not `value`.
Value OtherInput(Node node, Value value);

Node Producer(Value value, std::string_view type);

// The node's one reader, if nothing else needs its first output.
Node Next(Node node, std::string_view type);

bool IsReadBy(Value value, std::string_view type);

Type TypeOf(Value value);

// An unknown size is -1. Nothing if the rank is unknown.
std::optional<Integers> ShapeOf(Value value);

// Not present unless the value is a constant.
Tensor Constant(Value value);

// The value of a constant of one element and at most one axis.
std::optional<double> Scalar(Value value);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_GRAPH_H_
