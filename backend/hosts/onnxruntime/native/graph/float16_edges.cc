#include "backend/hosts/onnxruntime/native/graph/float16_edges.h"

#include <algorithm>
#include <ranges>
#include <string_view>

namespace treefold::ort {
namespace {

// These only move, choose or negate elements, so it makes no difference whether
// a value is rounded before one of them or after it.
constexpr std::string_view kExactOperators[] = {
    "Abs",       "Concat",        "Expand",
    "Flatten",   "Gather",        "GatherElements",
    "GatherND",  "GlobalMaxPool", "Identity",
    "Max",       "Min",           "Neg",
    "ReduceMax", "ReduceMin",     "Relu",
    "Reshape",   "Shape",         "Size",
    "Slice",     "Split",         "Squeeze",
    "Tile",      "Transpose",     "Unsqueeze",
    "Where"};

bool IsExact(Node node) {
  return node.GetDomain().empty() &&
         std::ranges::count(kExactOperators, node.GetOperatorType()) > 0;
}

bool IsFloat16(Value value) { return TypeOf(value) == kTypeOf<Ort::Float16_t>; }

}  // namespace

Float16Edges::Float16Edges(std::span<const Node> nodes) {
  for (const Node& node : nodes) {
    if (IsExact(node) && !ReadsWide({&node, 1})) after_inputs_.insert(node);
  }
  for (const Node& node : std::views::reverse(nodes)) {
    if (IsExact(node) && !WritesWide({&node, 1})) before_outputs_.insert(node);
  }
}

bool Float16Edges::Narrows(std::span<const Node> group) const {
  return ReadsWide(group) || WritesWide(group);
}

bool Float16Edges::ReadsWide(std::span<const Node> group) const {
  for (const Node& node : group) {
    for (const Value& input : node.GetInputs()) {
      if (!IsFloat16(input)) continue;
      const Node producer = input.GetProducerNode().node;
      if (producer && !IsAmong(producer, group) &&
          !after_inputs_.contains(producer)) {
        return true;
      }
    }
  }
  return false;
}

bool Float16Edges::WritesWide(std::span<const Node> group) const {
  for (const Node& node : group) {
    for (const Value& output : node.GetOutputs()) {
      if (!IsFloat16(output)) continue;
      for (const auto& reader : output.GetConsumers()) {
        if (!IsAmong(reader.node, group) &&
            !before_outputs_.contains(reader.node)) {
          return true;
        }
      }
    }
  }
  return false;
}

}  // namespace treefold::ort
