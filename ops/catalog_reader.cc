#include "ops/catalog_reader.h"

#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/text_format.h"
#include "ops/limits.h"

namespace treefold::catalog {
namespace {

// These return nothing if nothing is wrong.

std::string_view FaultOfInputs(const Op& op) {
  const auto count = [&](Op::Role role) {
    return absl::c_count_if(
        op.input(), [&](const Op::Input& one) { return one.role() == role; });
  };
  const auto by_role = [](const Op::Input& a, const Op::Input& b) {
    return a.role() < b.role();
  };
  if (count(Op::DATA) == 0 || !absl::c_is_sorted(op.input(), by_role)) {
    return "must list DATA first, and its other inputs in the order of roles";
  }
  if (op.input_size() > kMaxInputs || count(Op::DATA) > kMaxDataInputs ||
      count(Op::COEFFICIENT) > kMaxCoefficients || count(Op::LABELS) > 1 ||
      count(Op::ROW) > kMaxRowInputs) {
    return "has more inputs than limits.h allows";
  }
  for (const Op::Input& input : op.input()) {
    if (input.has_if_absent() && input.role() == Op::DATA) {
      return "cannot do without DATA";
    }
  }
  return {};
}

std::string_view FaultOf(const Op& op) {
  if (op.name().empty() || op.summary().empty() || op.method().empty() ||
      op.dtypes().empty() || op.outputs().empty() ||
      absl::c_linear_search(op.dtypes(), Op::DTYPES_UNSPECIFIED) ||
      absl::c_linear_search(op.outputs(), Op::RESULT_UNSPECIFIED)) {
    return "needs a name, a summary, a method, dtypes and outputs";
  }
  if (op.method_size() > 1 && !op.has_parameter()) {
    return "has several methods, and no parameter to pick one";
  }
  if (op.outputs_size() > kMaxOutputs) return "has over kMaxOutputs outputs";
  if (absl::c_count(op.outputs(), Op::ELEMENTS) >
      (op.outputs(0) == Op::ELEMENTS ? 1 : 0)) {
    return "has ELEMENTS after its first output";
  }
  return FaultOfInputs(op);
}

}  // namespace

absl::StatusOr<Catalog> Read(std::istream& text) {
  Catalog catalog;
  google::protobuf::io::IstreamInputStream input(&text);
  if (!google::protobuf::TextFormat::Parse(&input, &catalog)) {
    return absl::InvalidArgumentError("the catalog does not parse");
  }
  absl::flat_hash_set<std::string> names;
  for (Op& op : *catalog.mutable_op()) {
    if (op.input().empty()) op.add_input()->set_name("x");
    const std::string_view fault = names.insert(std::string(op.name())).second
                                       ? FaultOf(op)
                                       : "is listed twice";
    if (!fault.empty()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("op \"%s\" %s", op.name(), fault));
    }
  }
  return catalog;
}

}  // namespace treefold::catalog
