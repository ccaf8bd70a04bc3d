// The stock provider runs float16 nodes in float32, and then drops the casts
// between neighbours. It never does so for another provider's node, whose
// inputs and outputs are rounded to float16, and may overflow there.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_FLOAT16_EDGES_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_FLOAT16_EDGES_H_

#include <set>
#include <span>

#include "backend/hosts/onnxruntime/native/graph/graph.h"

namespace treefold::ort {

// Tells where that rounding changes nothing. Which nodes the host runs in
// float32 depends on its release and on the CPU, so this assumes that all are.
class Float16Edges {
 public:
  // `nodes` are the whole graph's, in topological order.
  explicit Float16Edges(std::span<const Node> nodes);

  // Whether taking `group` as one node could round a value sooner than stock.
  bool Narrows(std::span<const Node> group) const;

 private:
  bool ReadsWide(std::span<const Node> group) const;
  bool WritesWide(std::span<const Node> group) const;

  // Nodes whose results are made of the graph's inputs and constants, with no
  // arithmetic; and those whose results reach only its outputs, likewise.
  std::set<const OrtNode*> after_inputs_;
  std::set<const OrtNode*> before_outputs_;
};

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_FLOAT16_EDGES_H_
