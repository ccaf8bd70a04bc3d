#include "backend/hosts/onnxruntime/native/graph/norm_pattern.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

namespace treefold::ort {
namespace {

// Whether no node reads the value except `extra` and those of the pattern.
bool IsInternal(const NormPattern& pattern, Value value, Node extra = {}) {
  return !value.IsGraphOutput() &&
         std::ranges::all_of(value.GetConsumers(), [&](const auto& reader) {
           return reader.node == extra || IsAmong(reader.node, pattern.nodes);
         });
}

// The node that makes the value, if the pattern could take it.
Node InternalProducer(const NormPattern& pattern, Value value,
                      std::string_view type) {
  const Node node = Producer(value, type);
  return node && IsInternal(pattern, value) ? node : Node();
}

// Empty unless the node is a ReduceMean that keeps axes known in advance.
Integers AxesOfMean(Node node) {
  if (!Is(node, "ReduceMean") ||
      AttributeOr<int64_t>(node, "keepdims", 1) == 0) {
    return {};
  }
  if (!Input(node, 1)) return AttributeOr<Integers>(node, "axes", {});
  const Tensor axes = Constant(Input(node, 1));
  if (!axes.present()) return {};
  const std::span numbers = axes.elements<const int64_t>();
  return {numbers.begin(), numbers.end()};
}

Node Square(const NormPattern& pattern, Value value) {
  if (const Node power = InternalProducer(pattern, value, "Pow")) {
    return Scalar(Input(power, 1)) == 2 ? power : Node();
  }
  const Node product = InternalProducer(pattern, value, "Mul");
  return Input(product, 0) == Input(product, 1) ? product : Node();
}

void TakeAsLast(NormPattern& pattern, Node node) {
  pattern.nodes.push_back(node);
  pattern.result = Output(node);
}

// x / sqrt(mean(x * x) + epsilon)
std::optional<NormPattern> MatchRootMeanSquare(Node mean) {
  NormPattern pattern = {.nodes = {mean}};
  pattern.norm.decomposed = true;
  pattern.norm.axes = AxesOfMean(mean);
  if (pattern.norm.axes.empty()) return std::nullopt;
  const Node square = Square(pattern, Input(mean));
  const Node add = Next(mean, "Add");
  const std::optional<double> epsilon = Scalar(OtherInput(add, Output(mean)));
  const Node root = Next(add, "Sqrt");
  const Value x = Input(square);
  if (!square || !root || !epsilon || !IsFloat(TypeOf(x))) return std::nullopt;
  pattern.norm.epsilon = *epsilon;
  pattern.terms = {x};
  pattern.nodes.insert(pattern.nodes.end(), {square, add, root});

  if (const Node quotient = Next(root, "Div"); Input(quotient) == x) {
    TakeAsLast(pattern, quotient);
    return pattern;
  }
  const Node inverse = Next(root, "Reciprocal");
  const Node product = Next(inverse, "Mul");
  if (OtherInput(product, Output(inverse)) != x) return std::nullopt;
  pattern.nodes.push_back(inverse);
  TakeAsLast(pattern, product);
  return pattern;
}

// treefold reads 16-bit floats as float32 by itself.
void TakeWidening(NormPattern& pattern) {
  Value& x = pattern.terms.front();
  const Node cast = InternalProducer(pattern, x, "Cast");
  const Type type = TypeOf(Input(cast));
  if (!IsFloat(type) || ToDLPack(type).bits != 16 ||
      TypeOf(x) != kTypeOf<float>) {
    return;
  }
  pattern.nodes.push_back(cast);
  x = Input(cast);
}

void TakeCentering(NormPattern& pattern) {
  const Node difference = InternalProducer(pattern, pattern.terms[0], "Sub");
  const Node mean = Producer(Input(difference, 1), "ReduceMean");
  if (AxesOfMean(mean) != pattern.norm.axes ||
      Input(mean) != Input(difference) ||
      !IsInternal(pattern, Output(mean), difference)) {
    return;
  }
  pattern.norm.centered = true;
  pattern.nodes.insert(pattern.nodes.end(), {difference, mean});
  pattern.terms = {Input(mean)};
}

// Whether a value can be a weight or a bias: it must not depend on the pattern,
// nor enlarge `x`. As in the host's fusions, a vector matches an unknown size.
bool IsCoefficient(Value value, Value x) {
  const std::optional<Integers> shape = ShapeOf(value);
  if (!shape || value.GetProducerNode().node) return false;
  const Integers whole = ShapeOf(x).value_or(Integers{-1});
  return shape->size() <= whole.size() &&
         std::equal(shape->rbegin(), shape->rend(), whole.rbegin(),
                    [&](int64_t size, int64_t whole_size) {
                      return size == 1 || whole_size > 1 ||
                             (whole_size < 0 && shape->size() == 1);
                    });
}

// Takes the next node if it is of this type, and returns its coefficient.
Value TakeCoefficient(NormPattern& pattern, std::string_view type) {
  const Node node = Next(pattern.result.GetProducerNode().node, type);
  const Value coefficient = OtherInput(node, pattern.result);
  if (!IsCoefficient(coefficient, pattern.terms[0])) return {};
  TakeAsLast(pattern, node);
  return coefficient;
}

std::optional<NormPattern> MatchDecomposed(Node mean_of_squares,
                                           bool with_casts) {
  std::optional<NormPattern> pattern = MatchRootMeanSquare(mean_of_squares);
  if (!pattern) return std::nullopt;
  const Node quotient = pattern->nodes.back();
  if (with_casts) TakeWidening(*pattern);
  TakeCentering(*pattern);
  if (with_casts) TakeWidening(*pattern);
  if (const Node cast = Next(quotient, "Cast");
      cast && TypeOf(Output(cast)) == TypeOf(pattern->terms[0])) {
    TakeAsLast(*pattern, cast);
  }
  pattern->weight = TakeCoefficient(*pattern, "Mul");
  if (pattern->norm.centered) pattern->bias = TakeCoefficient(*pattern, "Add");
  return pattern;
}

std::optional<NormPattern> MatchOneNode(Node node) {
  const bool skips =
      Is(node, "SkipLayerNormalization", kMicrosoft) && !Input(node, 4);
  const bool centered = skips || Is(node, "LayerNormalization");
  if (!centered && !Is(node, "RMSNormalization") &&
      !Is(node, "SimplifiedLayerNormalization")) {
    return std::nullopt;
  }
  if (Output(node, 1) || Output(node, 2) || Output(node, 3) ||
      TypeOf(Output(node)) != TypeOf(Input(node))) {
    return std::nullopt;
  }
  NormPattern pattern = {.nodes = {node}, .terms = {Input(node)}};
  pattern.norm = skips ? SkipNormFromAttributes(node, centered)
                       : NormFromAttributes(node, centered);
  if (skips) pattern.terms.push_back(Input(node, 1));
  pattern.weight = Input(node, pattern.terms.size());
  pattern.bias = Input(node, pattern.terms.size() + 1);
  pattern.result = Output(node);
  return pattern;
}

bool IsBias(Value value) {
  const std::optional<Integers> shape = ShapeOf(value);
  return shape && shape->size() <= 1;
}

// The host folds the bias of a quantized product into that product.
bool AddsBiasToFloats(Node add) {
  for (const size_t side : {0, 1}) {
    if (IsBias(Input(add, side))) return !Producer(Input(add, 1 - side), "Mul");
  }
  return false;
}

using NodeSet = std::set<const OrtNode*>;

// The Add that makes a term, if the pattern can absorb it. The norm before may
// have `taken` it already, for its bias.
Node AddBehind(const NormPattern& pattern, Value term, const NodeSet& taken) {
  const Node add = InternalProducer(pattern, term, "Add");
  const bool shared =
      term == pattern.weight || term == pattern.bias ||
      std::count(pattern.terms.begin(), pattern.terms.end(), term) > 1;
  return shared || taken.contains(add) ? Node() : add;
}

void TakeSkipConnection(NormPattern& pattern, const NodeSet& taken) {
  const Node add = AddBehind(pattern, pattern.terms[0], taken);
  if (!add || IsBias(Input(add, 0)) || IsBias(Input(add, 1))) return;
  pattern.nodes.push_back(add);
  pattern.terms = add.GetInputs();
}

void TakeBiasOfTerm(NormPattern& pattern, const NodeSet& taken) {
  for (const size_t side : {0, 1}) {
    const Node add = AddBehind(pattern, pattern.terms[side], taken);
    if (!AddsBiasToFloats(add)) continue;
    pattern.nodes.push_back(add);
    const size_t bias = IsBias(Input(add, 1)) ? 1 : 0;
    pattern.terms = {Input(add, 1 - bias), Input(add, bias),
                     pattern.terms[1 - side]};
    if (pattern.norm.skip >= 0) pattern.norm.skip = side == 0 ? 2 : 0;
    return;
  }
}

std::optional<NormPattern> Match(Node node, const NodeSet& taken,
                                 bool with_casts) {
  std::optional<NormPattern> pattern = Is(node, "ReduceMean")
                                           ? MatchDecomposed(node, with_casts)
                                           : MatchOneNode(node);
  // A fused node would have no output for a result that nothing reads.
  if (!pattern || IsInternal(*pattern, pattern->result)) return std::nullopt;
  if (pattern->terms.size() == 1) TakeSkipConnection(*pattern, taken);
  if (pattern->terms.size() == 2) TakeBiasOfTerm(*pattern, taken);
  return pattern;
}

}  // namespace

std::vector<NormPattern> FindNorms(std::span<const Node> nodes,
                                   const Float16Edges& edges) {
  std::vector<NormPattern> patterns;
  NodeSet taken;
  for (const Node& node : nodes) {
    std::optional<NormPattern> pattern =
        Match(node, taken, /*with_casts=*/true);
    if (pattern && edges.Narrows(pattern->nodes)) {
      pattern = Match(node, taken, /*with_casts=*/false);
    }
    if (!pattern) continue;
    taken.insert(pattern->nodes.begin(), pattern->nodes.end());
    patterns.push_back(*std::move(pattern));
  }
  return patterns;
}

}  // namespace treefold::ort
