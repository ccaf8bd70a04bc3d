// The catalog's maps, as their tests see them.

#ifndef TREEFOLD_TESTS_CONFORMANCE_MAP_MAP_OPS_H_
#define TREEFOLD_TESTS_CONFORMANCE_MAP_MAP_OPS_H_

#include <ostream>
#include <string_view>
#include <vector>

#include "tests/support/data/formats.h"

namespace treefold::test {

struct MapOp {
  std::string_view name;
  int num_inputs;
  int num_outputs;
  std::vector<double> default_attributes;
  double max_ulp;
  std::vector<Format> formats;
};

// BUILD.bazel generates its definition.
const std::vector<MapOp>& AllMapOps();

struct MapKernel {
  const MapOp* op;
  Format format;
};

// Each op with each of its types.
inline std::vector<MapKernel> AllMapKernels() {
  std::vector<MapKernel> kernels;
  for (const MapOp& op : AllMapOps()) {
    for (const Format& format : op.formats) kernels.push_back({&op, format});
  }
  return kernels;
}

// Its part of a test's name, such as exp__float32.
inline void PrintTo(const MapKernel& kernel, std::ostream* stream) {
  *stream << kernel.op->name << "__" << kernel.format.name;
}

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_CONFORMANCE_MAP_MAP_OPS_H_
