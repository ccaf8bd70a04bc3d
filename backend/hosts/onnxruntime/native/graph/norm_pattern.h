// Finds a normalisation among a graph's nodes, in every form that the host
// would fuse. Brackets mark what is optional:
//
//   [Add]               SkipLayerNormalization
//   [[Add] Add]         LayerNormalization, RMSNormalization or the simplified
//   [[Add] Add] [Cast]  [ReduceMean Sub [Cast]]  Pow ReduceMean Add Sqrt Div
//                       [Cast] [Mul [Add]]
//
// The square may be a Mul, and the Div a Reciprocal and a Mul.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_NORM_PATTERN_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_NORM_PATTERN_H_

#include <span>
#include <vector>

#include "backend/hosts/onnxruntime/native/graph/float16_edges.h"
#include "backend/hosts/onnxruntime/native/graph/graph.h"
#include "backend/hosts/onnxruntime/native/operators/norm.h"

namespace treefold::ort {

struct NormPattern {
  Norm norm;
  std::vector<Node> nodes;
  std::vector<Value> terms;  // Their sum is normalised.
  Value weight;              // May be null.
  Value bias;                // May be null.
  Value result;              // The only value that other nodes read.
};

// `nodes` are in topological order. No two patterns share a node. Casts are
// left out of a pattern where taking them would narrow a value.
std::vector<NormPattern> FindNorms(std::span<const Node> nodes,
                                   const Float16Edges& edges);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_GRAPH_NORM_PATTERN_H_
