#include "backend/hosts/onnxruntime/native/graph/partition.h"

#include <set>
#include <utility>

#include "backend/hosts/onnxruntime/native/graph/float16_edges.h"
#include "backend/hosts/onnxruntime/native/graph/host_fusions.h"
#include "backend/hosts/onnxruntime/native/operators/operators.h"

namespace treefold::ort {
namespace {

constexpr char kForAttention[] = "left for the host to fuse with attention";
constexpr char kForFloat32[] =
    "left for the host to run in float32 with its neighbours";

// Whether stock has no kernel for the node as it stands, and inlines it or puts
// casts around it. A model saved in the ORT format must have that done.
bool StockRewrites(Node node) {
  return Is(node, "GroupNormalization") ||
         Is(node, "SoftmaxCrossEntropyLoss") ||
         Is(node, "NegativeLogLikelihoodLoss") ||
         TypeOf(Input(node)) == kTypeOf<Ort::Float16_t>;
}

// The reason to leave the node to stock, or empty if treefold takes it.
std::string WhyNot(Node node, const Operator& known,
                   const Float16Edges& edges) {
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
  if (edges.Narrows({&node, 1})) return kForFloat32;
  return known.why_not == nullptr ? "" : known.why_not(node);
}

}  // namespace

Partition ChooseNodes(Ort::ConstGraph graph, bool fuse) {
  const std::vector<Node> nodes = graph.GetNodes();
  const Float16Edges edges(nodes);
  std::vector<NormPattern> norms = FindNorms(nodes, edges);
  const FusedAttention attention(nodes, norms);

  Partition partition;
  std::set<const OrtNode*> settled;
  for (NormPattern& pattern : norms) {
    const bool for_attention = attention.Needs(pattern);
    if (!for_attention && pattern.nodes.size() == 1) continue;
    settled.insert(pattern.nodes.begin(), pattern.nodes.end());
    const auto decline = [&](const char* reason) {
      partition.declined.push_back({pattern.result, pattern.norm.op(), reason});
    };
    if (for_attention) {
      decline(kForAttention);
    } else if (edges.Narrows(pattern.nodes)) {
      decline(kForFloat32);
    } else if (!fuse) {
      decline("left for the host to fuse, as fuse is off");
    } else {
      partition.patterns.push_back(std::move(pattern));
    }
  }
  for (const Node& node : nodes) {
    const Operator* known = FindOperator(node);
    if (known == nullptr || !IsFree(node) || settled.contains(node)) continue;
    std::string reason =
        attention.Needs(node) ? kForAttention : WhyNot(node, *known, edges);
    if (reason.empty() && !fuse && StockRewrites(node)) {
      reason = "left for the host to rewrite, as fuse is off";
    }
    if (reason.empty()) {
      partition.nodes.push_back(node);
    } else {
      partition.declined.push_back(
          {Output(node), known->op, std::move(reason)});
    }
  }
  return partition;
}

}  // namespace treefold::ort
