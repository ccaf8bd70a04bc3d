// Decides which nodes of a graph treefold takes. The host fuses nodes only
// after this, and only its own, so a fusion is either taken whole or left
// whole.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_PARTITION_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_PARTITION_H_

#include <string>
#include <vector>

#include "backend/hosts/onnxruntime/native/graph/graph.h"
#include "backend/hosts/onnxruntime/native/graph/norm_pattern.h"

namespace treefold::ort {

struct Partition {
  struct Declined {
    Value result;
    const char* op;
    std::string reason;
  };

  std::vector<Node> nodes;
  std::vector<NormPattern> patterns;  // Each of several nodes.
  std::vector<Declined> declined;
};

// Without `fuse`, the graph ends up as on stock, so that the host can save it.
Partition ChooseNodes(Ort::ConstGraph graph, bool fuse);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_PARTITION_H_
