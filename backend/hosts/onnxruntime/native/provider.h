#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_PROVIDER_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_PROVIDER_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "backend/hosts/onnxruntime/native/context.h"
#include "backend/hosts/onnxruntime/native/host.h"
#include "backend/hosts/onnxruntime/native/operators/norm.h"

namespace treefold::ort {

// The execution provider of one session. A lone node runs a kernel from the
// registry. A pattern of several nodes goes through the host's Compile step.
class Provider : public OrtEp {
 public:
  Provider(Ort::ConstSessionOptions options, bool can_fuse);

 private:
  // A NormPattern, by the names of its values. An absent one's is empty.
  struct Claimed {
    Norm norm;
    std::vector<std::string> terms;
    std::string weight;
    std::string bias;
  };

  void Claim(Ort::ConstGraph graph, OrtEpGraphSupportInfo* claims);
  Kernel KernelFor(Ort::ConstNode fused) const;

  bool fuse_;
  Ort::KernelRegistry registry_;
  // The patterns of the graph that the host will compile next, by their
  // results.
  std::map<std::string, Claimed> claimed_;
  // Keyed by result. The host asks about a graph again after it inlines a
  // function.
  std::set<std::string> declined_;
};

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_PROVIDER_H_
