#include "backend/hosts/onnxruntime/native/provider.h"

#include <algorithm>
#include <span>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/hosts/onnxruntime/native/graph/partition.h"
#include "backend/hosts/onnxruntime/native/operators/operators.h"

namespace treefold::ort {
namespace {

OrtStatus* Run(const Kernel& kernel, OrtKernelContext* host) noexcept {
  return Guarded([&] {
    Context context(host);
    kernel(context);
  });
}

struct NodeKernel : OrtKernelImpl {
  explicit NodeKernel(Kernel body) : OrtKernelImpl{}, kernel(std::move(body)) {
    ort_version_supported = ORT_API_VERSION;
    Compute = [](OrtKernelImpl* self, OrtKernelContext* host) noexcept {
      return Run(static_cast<NodeKernel*>(self)->kernel, host);
    };
    Release = [](OrtKernelImpl* self) noexcept {
      delete static_cast<NodeKernel*>(self);
    };
  }

  Kernel kernel;
};

struct PatternKernel : OrtNodeComputeInfo {
  explicit PatternKernel(Kernel body)
      : OrtNodeComputeInfo{}, kernel(std::move(body)) {
    ort_version_supported = ORT_API_VERSION;
    CreateState = [](auto*, auto*, void** state) -> OrtStatus* {
      *state = nullptr;
      return nullptr;
    };
    Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* host) {
      return Run(static_cast<PatternKernel*>(self)->kernel, host);
    };
    ReleaseState = [](auto*, void*) {};
  }

  Kernel kernel;
};

OrtStatus* CreateKernel(void* state, const OrtKernelInfo* node,
                        OrtKernelImpl** kernel) {
  return Guarded([&] {
    const Operator& known = *static_cast<const Operator*>(state);
    *kernel = new NodeKernel(
        known.make_kernel(NodeInfo(node), treefold_find_op(known.op)));
  });
}

Ort::KernelRegistry MakeRegistry() {
  Ort::KernelRegistry registry;
  for (const Operator& known : Operators()) {
    Ort::KernelDefBuilder definition;
    definition.SetOperatorType(known.type)
        .SetDomain(known.domain)
        .SetSinceVersion(known.first_version, kNewestOpset)
        .SetExecutionProvider(kProviderName);
    for (const auto& [input, output] : known.updates) {
      definition.AddInputOutputAlias(input, output);
    }
    Ort::ThrowOnError(registry.AddKernel(definition.Build(), CreateKernel,
                                         const_cast<Operator*>(&known)));
  }
  return registry;
}

bool ReadFuseOption(Ort::ConstSessionOptions options) {
  const std::string fuse =
      options.GetConfigEntryOrDefault("ep.treefoldexecutionprovider.fuse", "1");
  if (fuse != "0" && fuse != "1") {
    Refuse("treefold's option fuse must be 0 or 1, not " + fuse);
  }
  // With this option the host would ask us to serialize each fused node.
  const bool saves_context =
      options.GetConfigEntryOrDefault("ep.context_enable", "0") == "1";
  return fuse == "1" && !saves_context;
}

std::string NameOf(Value value) { return value ? value.GetName() : ""; }

}  // namespace

Provider::Provider(Ort::ConstSessionOptions options, bool can_fuse)
    : OrtEp{},
      fuse_(ReadFuseOption(options) && can_fuse),
      registry_(MakeRegistry()) {
  ort_version_supported = ORT_API_VERSION;
  GetName = [](const OrtEp*) noexcept { return kProviderName; };
  GetKernelRegistry = [](OrtEp* self, const OrtKernelRegistry** out) noexcept {
    return Guarded([&] { *out = static_cast<Provider*>(self)->registry_; });
  };
  GetCapability = [](OrtEp* self, const OrtGraph* graph,
                     OrtEpGraphSupportInfo* claims) noexcept {
    return Guarded([&] {
      static_cast<Provider*>(self)->Claim(Ort::ConstGraph(graph), claims);
    });
  };
  Compile = [](OrtEp* self, const OrtGraph**, const OrtNode** fused,
               size_t count, OrtNodeComputeInfo** kernels, OrtNode**) noexcept {
    return Guarded([&] {
      for (size_t i = 0; i < count; ++i) {
        kernels[i] = new PatternKernel(
            static_cast<Provider*>(self)->KernelFor(Node(fused[i])));
      }
    });
  };
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** kernels,
                               size_t count) noexcept {
    for (OrtNodeComputeInfo* kernel : std::span(kernels, count)) {
      delete static_cast<PatternKernel*>(kernel);
    }
  };
}

void Provider::Claim(Ort::ConstGraph graph, OrtEpGraphSupportInfo* claims) {
  const OrtEpApi& api = Ort::GetEpApi();
  const Partition partition = ChooseNodes(graph, fuse_);
  for (const Node& node : partition.nodes) {
    Ort::ThrowOnError(api.EpGraphSupportInfo_AddSingleNode(claims, node));
  }
  claimed_.clear();
  for (const NormPattern& pattern : partition.patterns) {
    const std::vector<const OrtNode*> nodes(pattern.nodes.begin(),
                                            pattern.nodes.end());
    Ort::ThrowOnError(api.EpGraphSupportInfo_AddNodesToFuse(
        claims, nodes.data(), nodes.size(), nullptr));
    Claimed& claimed = claimed_[NameOf(pattern.result)];
    claimed = {pattern.norm, {}, NameOf(pattern.weight), NameOf(pattern.bias)};
    for (const Value& term : pattern.terms) {
      claimed.terms.push_back(NameOf(term));
    }
  }
  for (const auto& [result, op, reason] : partition.declined) {
    if (declined_.insert(NameOf(result)).second) {
      treefold_count_declined(op, reason.c_str());
    }
  }
}

Kernel Provider::KernelFor(Node fused) const {
  const Claimed& claimed = claimed_.at(NameOf(Output(fused)));
  const std::vector<Value> inputs = fused.GetInputs();
  const auto port = [&](const std::string& name) {
    if (name.empty()) return -1;
    const auto found = std::ranges::find(inputs, name, NameOf);
    if (found == inputs.end()) Refuse("a fused norm lacks its input " + name);
    return static_cast<int>(found - inputs.begin());
  };
  NormPorts ports = {
      .terms = {}, .weight = port(claimed.weight), .bias = port(claimed.bias)};
  for (const std::string& term : claimed.terms) {
    ports.terms.push_back(port(term));
  }
  return NormKernel(claimed.norm, std::move(ports));
}

}  // namespace treefold::ort
