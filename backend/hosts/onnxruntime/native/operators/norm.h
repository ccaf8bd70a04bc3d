// One kernel for every form of layer and RMS normalisation.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_NORM_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_NORM_H_

#include <cstdint>
#include <vector>

#include "backend/hosts/onnxruntime/native/attributes.h"
#include "backend/hosts/onnxruntime/native/context.h"
#include "backend/hosts/onnxruntime/native/tensor.h"

namespace treefold::ort {

struct Norm {
  const char* op() const { return centered ? "layer_norm" : "rms_norm"; }

  bool centered = false;
  double epsilon = 0;
  Integers axes;  // If empty, those from `first_axis` on.
  int64_t first_axis = -1;

  // Spelled out in several nodes, where a weight or a bias may enlarge the
  // result, as in any Mul or Add.
  bool decomposed = false;

  // Which term is the skip input of SkipLayerNormalization, if any. Stock
  // repeats or cuts its batch to fit, where Add would broadcast.
  int skip = -1;
};

// Of LayerNormalization and its kin.
Norm NormFromAttributes(auto node, bool centered) {
  return {.centered = centered,
          .epsilon = AttributeOr(node, "epsilon", 1e-5f),
          .first_axis = AttributeOr<int64_t>(node, "axis", -1)};
}

// Of SkipLayerNormalization and its simplified form.
Norm SkipNormFromAttributes(auto node, bool centered) {
  return {.centered = centered,
          .epsilon = AttributeOr(node, "epsilon", 1e-12f),
          .skip = 1};
}

// Which of a node's inputs and outputs is which; -1 if it has no such one. The
// result is output 0, whose type may be wider than the input's.
struct NormPorts {
  std::vector<int> terms = {0};  // Up to three, whose sum is normalised.
  int weight = -1;
  int bias = -1;

  int mean = -1;
  int inverse_deviation = -1;
  int sum = -1;
};

Kernel NormKernel(Norm norm, NormPorts ports);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_NORM_H_
