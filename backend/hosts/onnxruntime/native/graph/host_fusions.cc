#include "backend/hosts/onnxruntime/native/graph/host_fusions.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace treefold::ort {
namespace {

struct Step {
  std::string_view type;
  size_t input = 0;
};

// Walks from a value toward the graph's inputs; null unless every step is
// there.
Value Back(Value value, std::initializer_list<Step> steps) {
  for (const Step& step : steps) {
    value = Input(Producer(value, step.type), step.input);
  }
  return value;
}

Value FirstOf(std::initializer_list<Value> values) {
  const auto found =
      std::ranges::find_if(values, [](Value value) { return !!value; });
  return found == values.end() ? Value() : *found;
}

// What the queries are projected from, in the layouts of BERT, DistilBERT and
// GPT-2 that the host knows.
Value AttentionInput(Value scores) {
  const Value bert =
      FirstOf({Back(scores, {{"Add"}, {"Div"}, {"MatMul"}}),
               Back(scores, {{"Where", 2}, {"MatMul"}, {"Div"}})});
  const Value causal = FirstOf({Back(scores, {{"Add"}}), scores});
  const Value gpt =
      FirstOf({Back(causal, {{"Sub"}, {"Mul"}}), Back(causal, {{"Where", 1}})});
  return FirstOf({Back(bert, {{"Transpose"}, {"Reshape"}, {"Add"}, {"MatMul"}}),
                  Back(gpt, {{"Div"},
                             {"MatMul"},
                             {"Transpose"},
                             {"Reshape"},
                             {"Split"},
                             {"Reshape"},
                             {"Gemm"},
                             {"Reshape"}})});
}

// MobileCLIP's attention follows no norm.
bool IsMobileClip(Value scores) {
  return Back(scores, {{"MatMul"},
                       {"Mul"},
                       {"Squeeze"},
                       {"Transpose"},
                       {"Split"},
                       {"Reshape"},
                       {"MatMul"}});
}

}  // namespace

bool IsQuantized(Node node) {
  if (!Producer(Input(node), "DequantizeLinear")) return false;
  if (Is(node, "ArgMax") || Is(node, "ArgMin")) return true;
  return (Is(node, "Softmax") || Is(node, "GlobalAveragePool") ||
          Is(node, "ReduceMax") || Is(node, "ReduceMin")) &&
         Next(node, "QuantizeLinear");
}

FusedAttention::FusedAttention(std::span<const Node> nodes,
                               std::span<const NormPattern> norms) {
  std::set<const OrtValueInfo*> normalized;
  for (const NormPattern& pattern : norms) {
    if (pattern.norm.centered) normalized.insert(pattern.result);
  }
  for (const Node& node : nodes) {
    if (!Is(node, "Softmax")) continue;
    if (const Value input = AttentionInput(Input(node));
        normalized.contains(input)) {
      inputs_.insert(input);
      softmaxes_.insert(node);
    } else if (IsMobileClip(Input(node))) {
      softmaxes_.insert(node);
    }
  }
}

bool FusedAttention::Needs(const NormPattern& norm) const {
  // The host finds attention from the Add of its skip connection.
  const bool adjoins = inputs_.contains(norm.result) ||
                       std::ranges::any_of(norm.terms, [&](Value term) {
                         return inputs_.contains(term);
                       });
  const bool embeds = IsReadBy(norm.result, "Attention") &&
                      std::ranges::any_of(norm.terms, [](Value term) {
                        return !!Producer(term, "Gather");
                      });
  return adjoins || embeds;
}

}  // namespace treefold::ort
