#include "backend/hosts/onnxruntime/native/graph/graph.h"

#include <algorithm>

namespace treefold::ort {
namespace {

Value AtOrNull(const std::vector<Value>& values, size_t index) {
  return index < values.size() ? values[index] : Value();
}

Ort::ConstTensorTypeAndShapeInfo TensorInfo(Value value) {
  const OrtTypeInfo* info = nullptr;
  if (!value ||
      !Ort::Status(Ort::GetApi().GetValueInfoTypeInfo(value, &info)).IsOK() ||
      info == nullptr) {
    return {};
  }
  return Ort::ConstTypeInfo(info).GetTensorTypeAndShapeInfo();
}

}  // namespace

bool IsFree(Node node) {
  if (!node) return false;
  const char* provider = nullptr;
  Ort::ThrowOnError(Ort::GetApi().Node_GetEpName(node, &provider));
  return provider == nullptr || *provider == '\0';
}

bool Is(Node node, std::string_view type, std::string_view domain) {
  return IsFree(node) && node.GetOperatorType() == type &&
         node.GetDomain() == domain;
}

bool IsAmong(Node node, std::span<const Node> nodes) {
  return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
}

Value Input(Node node, size_t index) {
  return node ? AtOrNull(node.GetInputs(), index) : Value();
}

Value Output(Node node, size_t index) {
  return node ? AtOrNull(node.GetOutputs(), index) : Value();
}

Value OtherInput(Node node, Value value) {
  return Input(node, Input(node, 0) == value ? 1 : 0);
}

Node Producer(Value value, std::string_view type) {
  if (!value) return {};
  const Node node = value.GetProducerNode().node;
  return Is(node, type) ? node : Node();
}

Node Next(Node node, std::string_view type) {
  const Value value = Output(node);
  if (!value || value.IsGraphOutput()) return {};
  const std::vector readers = value.GetConsumers();
  return readers.size() == 1 && Is(readers[0].node, type) ? readers[0].node
                                                          : Node();
}

bool IsReadBy(Value value, std::string_view type) {
  return std::ranges::any_of(value.GetConsumers(), [&](const auto& reader) {
    return IsFree(reader.node) && reader.node.GetOperatorType() == type;
  });
}

Type TypeOf(Value value) {
  const auto info = TensorInfo(value);
  return info ? info.GetElementType() : kNoType;
}

std::optional<Integers> ShapeOf(Value value) {
  const auto info = TensorInfo(value);
  if (!info || !info.HasShape()) return std::nullopt;
  return info.GetShape();
}

Tensor Constant(Value value) {
  if (!value || !value.IsConstantInitializer()) return {};
  Ort::ConstValue contents;
  Ort::ThrowOnError(value.GetInitializer(contents));
  return Tensor::Of(contents);
}

std::optional<double> Scalar(Value value) {
  const std::optional<Integers> shape = ShapeOf(value);
  if (!shape || shape->size() > 1 || NumElements(*shape) != 1) {
    return std::nullopt;
  }
  const Tensor constant = Constant(value);
  if (!constant.present()) return std::nullopt;
  return constant.Get(0);
}

}  // namespace treefold::ort
