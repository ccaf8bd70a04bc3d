#include "backend/hosts/onnxruntime/partition.h"

#include <set>
#include <utility>

#include "backend/hosts/onnxruntime/host_fusions.h"
#include "backend/hosts/onnxruntime/operators.h"

namespace treefold::ort {
namespace {

constexpr char kForAttention[] = "left for the host to fuse with attention";

// Empty if treefold takes the node.
std::string WhyNot(Node node, const Operator& known) {
  const int version = node.GetSinceVersion();
  if (version < known.first_version || version > kNewestOpset) {
    return "version " + std::to_string(version) + " of " + known.type +
           " is not supported";
  }
  const Type type = TypeOf(Input(node));
  if (ToDLPack(type).bits == 0) return "the element type is not supported";
  const Type result = TypeOf(Output(node));
  if (IsFloat(result) && result != type) {
    return "the input and the output differ in type";
  }
  if (ShapeOf(Input(node)).value_or(Integers()).size() > TREEFOLD_MAX_RANK) {
    return "the rank is above " + std::to_string(TREEFOLD_MAX_RANK);
  }
  if (IsQuantized(node)) return "left for the host to run on quantized data";
  return "";
}

}  // namespace

Partition ChooseNodes(Ort::ConstGraph graph, bool fuse) {
  const std::vector<Node> nodes = graph.GetNodes();
  std::vector<NormPattern> norms = FindNorms(nodes);
  const FusedAttention attention(nodes, norms);

  Partition partition;
  std::set<const OrtNode*> settled;
  for (NormPattern& pattern : norms) {
    const bool for_attention = attention.Needs(pattern);
    if (!for_attention && pattern.nodes.size() == 1) continue;
    settled.insert(pattern.nodes.begin(), pattern.nodes.end());
    if (for_attention) {
      partition.declined.push_back({pattern.norm.op(), kForAttention});
    } else if (!fuse) {
      partition.declined.push_back(
          {pattern.norm.op(), "left for the host to fuse, as fuse is off"});
    } else {
      partition.patterns.push_back(std::move(pattern));
    }
  }
  for (const Node& node : nodes) {
    const Operator* known = FindOperator(node);
    if (known == nullptr || !IsFree(node) || settled.contains(node)) continue;
    std::string reason =
        attention.Needs(node) ? kForAttention : WhyNot(node, *known);
    if (reason.empty()) {
      partition.nodes.push_back(node);
    } else {
      partition.declined.push_back({known->op, std::move(reason)});
    }
  }
  return partition;
}

}  // namespace treefold::ort
