// The host's fusions that contain a reduction and have no op in treefold. These
// checks match a little more than the host's own: if treefold took a node of
// one, the host could no longer fuse it.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_HOST_FUSIONS_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_HOST_FUSIONS_H_

#include <set>
#include <span>

#include "backend/hosts/onnxruntime/native/graph/graph.h"
#include "backend/hosts/onnxruntime/native/graph/norm_pattern.h"

namespace treefold::ort {

// Whether the host would merge the node with the DequantizeLinear before it.
bool IsQuantized(Node node);

// The nodes that the host would merge into Attention, MultiHeadAttention and
// EmbedLayerNormalization.
class FusedAttention {
 public:
  FusedAttention(std::span<const Node> nodes,
                 std::span<const NormPattern> norms);

  bool Needs(Node node) const { return softmaxes_.contains(node); }
  bool Needs(const NormPattern& norm) const;

 private:
  std::set<const OrtNode*> softmaxes_;
  std::set<const OrtValueInfo*> inputs_;  // Each the result of a norm.
};

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_HOST_FUSIONS_H_
